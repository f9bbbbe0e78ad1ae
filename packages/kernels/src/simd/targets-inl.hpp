// Highway compiles a source once for each instruction set, by including `HWY_TARGET_INCLUDE` again.
// So the `-inl.hpp` headers have no guard.

// Sets between these gain too little for the time that they take to compile.
#define HWY_DISABLED_TARGETS (HWY_SSE4 | (HWY_AVX3 - 1) | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
// The least set must have vectors, so that kernels need no scalar form.
#define HWY_BROKEN_EMU128 0
#define HWY_WANT_SSSE3 1

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "dispatch.hpp"

/// The forms of a function of `simd::HWY_NAMESPACE`, for use in `simd`.
#define OSTRAKA_DISPATCH(name)                                                        \
  Dispatched<decltype(HWY_STATIC_DISPATCH(name))>(                                    \
      {&HWY_STATIC_DISPATCH(name),                                                    \
       {nullptr, HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name), HWY_CHOOSE_NEON(name), \
        HWY_CHOOSE_SVE(name)}})

/// Defines the `Dispatched` that a header declares by the same name, once all its forms are there.
#undef OSTRAKA_EXPORT
#if HWY_ONCE
#define OSTRAKA_EXPORT(name)                                                    \
  constinit decltype(ostraka::detail::simd::name) ostraka::detail::simd::name = \
      OSTRAKA_DISPATCH(name)
#else
#define OSTRAKA_EXPORT(name) static_assert(true)
#endif

namespace ostraka::detail::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
}
