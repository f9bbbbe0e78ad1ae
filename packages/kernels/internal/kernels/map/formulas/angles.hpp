// The sine and the cosine of floats and doubles.
#pragma once

#include "kernels/map/formulas/real.hpp"

namespace ostraka::detail {

/// Up to here, a number of quarter turns times each part of pi / 2 below is exact.
inline constexpr double largest_quick_angle = 1e6;

/// The sine of x plus some quarter turns, with no branch, for |x| up to that limit.
template <class T>
OSTRAKA_INLINE T quick_sine(T x, unsigned quarter_turns) {
  using F = FloatFormat<T>;
  constexpr double rounder = FloatFormat<double>::rounder;
  const double shifted = double{x} * 0.6366197723675814 + rounder, n = shifted - rounder;
  double rest = double{x} - n * 0x1.921fb544p+0;
  if constexpr (F::single) {
    rest -= n * 0x1.0b4611a626331p-34;
  } else {
    rest = ((rest - n * 0x1.0b4611a6p-34) - n * 0x1.3198a2ep-69) - n * 0x1.b839a252049c1p-104;
  }
  // Taylor's series, for |r| up to pi / 4.
  const T r = T(rest), z = r * r;
  T odd, even;
  if constexpr (F::single) {
    odd = polynomial(z, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880);
    even = polynomial(z, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800);
  } else {
    odd = polynomial(z, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880, -1. / 39916800, 1. / 6227020800,
                     -1. / 1307674368000, 1. / 355687428096000);
    even = polynomial(z, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800, 1. / 479001600,
                      -1. / 87178291200, 1. / 20922789888000);
  }
  const auto quadrant = typename F::Bits(bits_of(shifted) + quarter_turns);
  const T sine = r * (odd * z) + r, cosine = even * z + 1;
  const T signed_sine = with_sign_of(real_abs(sine), r);  // So that -0 stays.
  const T value = (quadrant & 1U) != 0 ? cosine : signed_sine;
  return same_bits<T>(bits_of(value) ^ ((quadrant << (8 * sizeof(T) - 2)) & F::sign));
}

}  // namespace ostraka::detail
