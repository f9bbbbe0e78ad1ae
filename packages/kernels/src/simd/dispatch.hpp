// Highway compiles each source of this folder once for each instruction set, by including it again.
// So the `-inl.hpp` headers have no guard, and other headers must come before Highway's.
#pragma once

// Sets between these gain too little for the time that they take to compile.
#define HWY_DISABLED_TARGETS (HWY_SSE4 | (HWY_AVX3 - 1) | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
// The least set must have vectors, so that kernels need no scalar form.
#define HWY_BROKEN_EMU128 0
#define HWY_WANT_SSSE3 1

#include <array>

#include "kernels/simd/instruction_set.hpp"
#include "short_copy.hpp"

/// The form of a function of `simd::HWY_NAMESPACE` for `instruction_set()`.
#define OSTRAKA_DISPATCH(name)                                                            \
  ::ostraka::detail::simd::chosen(&HWY_STATIC_DISPATCH(name),                             \
                                  {nullptr, HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name), \
                                   HWY_CHOOSE_NEON(name), HWY_CHOOSE_SVE(name)})

namespace ostraka::detail::simd {

template <class Function>
Function* chosen(Function* baseline, const std::array<Function*, 5>& by_set) {
  Function* const own = by_set[static_cast<int>(instruction_set())];
  return own != nullptr ? own : baseline;
}

}  // namespace ostraka::detail::simd
