// Formulas are scalar code, which devices run too. The compiler vectorises these loops over them,
// for the instruction set of the function that they are inlined in.

#include "targets-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

template <class Term>
HWY_INLINE void for_each_lane(std::int64_t count, const Term& term) {
  // A result that is one of the operands would fail the compiler's own test for overlap.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (std::int64_t i = 0; i < count; ++i) term(i);
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
