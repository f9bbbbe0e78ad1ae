// From 128 random bits to four floats or two doubles. Only correctly rounded operations are used,
// and no library's logarithm or sine, so that every processor gives the same bits.
#pragma once

#include <cmath>
#include <ostraka/kernels/float16.hpp>

#include "kernels/random/draw.hpp"
#include "philox.hpp"

namespace ostraka::detail::draws {

/// The top `bits` of a word as a number in [0, 1). Signed conversions are the ones that vectorize.
template <class Real>
OSTRAKA_INLINE Real fraction(std::uint32_t word, unsigned bits) {
  return static_cast<Real>(static_cast<std::int32_t>(word >> (32U - bits))) *
         (1 / static_cast<Real>(1U << bits));
}

/// With 53 bits.
OSTRAKA_INLINE double fraction(std::uint32_t high, std::uint32_t low) {
  return fraction<double>(high, 27) + fraction<double>(low, 26) * 0x1p-27;
}

/// 1/k + x/(k + 2) + x^2/(k + 4) + ...
template <int K, int Terms, class Real>
OSTRAKA_INLINE Real odd_series(Real x) {
  constexpr Real term = Real{1} / K;
  if constexpr (Terms > 1) return term + x * odd_series<K + 2, Terms - 1>(x);
  return term;
}

/// 1 - x/(k (k + 1)) (1 - x/((k + 2) (k + 3)) (...)): from k = 1, the cosine of the root of x.
template <int K, int Terms, class Real>
OSTRAKA_INLINE Real taylor_series(Real x) {
  constexpr Real factor = Real{1} / (K * (K + 1));
  if constexpr (Terms > 1) return 1 - x * factor * taylor_series<K + 2, Terms - 1>(x);
  return 1;
}

/// Of a positive number that is not subnormal.
template <class Real>
OSTRAKA_INLINE Real logarithm(Real x) {
  constexpr bool single = sizeof(Real) == 4;
  using Bits = std::conditional_t<single, std::uint32_t, std::uint64_t>;
  constexpr unsigned digits = single ? 23 : 52;
  constexpr Bits bias = single ? 127 : 1023;
  // x = m 2^e, with m between the roots of 1/2 and 2.
  const Bits shift = (bias << digits) - same_bits<Bits>(static_cast<Real>(0.7071067811865476));
  const Bits biased = (same_bits<Bits>(x) + shift) >> digits;
  const Real m = same_bits<Real>(same_bits<Bits>(x) - ((biased - bias) << digits));
  const auto e = static_cast<Real>(static_cast<std::int32_t>(biased - bias));
  const Real z = (m - 1) / (m + 1);
  constexpr int terms = single ? 5 : 10;
  return e * static_cast<Real>(0.6931471805599453) + 2 * z * odd_series<1, terms>(z * z);
}

template <class Real>
struct Uniform {
  static constexpr std::uint32_t stream = 0;

  OSTRAKA_INLINE explicit Uniform(const Draw& draw)
      : low(Real(draw.offset)),
        width(Real(draw.scale)),
        least(Real(draw.least)),
        most(Real(draw.most)) {}

  OSTRAKA_INLINE void operator()(const PhiloxWords& words, Real* out) const {
    if constexpr (sizeof(Real) == 4) {
      out[0] = scaled(fraction<Real>(words.a, 24));
      out[1] = scaled(fraction<Real>(words.b, 24));
      out[2] = scaled(fraction<Real>(words.c, 24));
      out[3] = scaled(fraction<Real>(words.d, 24));
    } else {
      out[0] = scaled(fraction(words.a, words.b));
      out[1] = scaled(fraction(words.c, words.d));
    }
  }

  OSTRAKA_INLINE Real scaled(Real unit) const {
    const Real value = low + unit * width;
    const Real raised = value < least ? least : value;
    return raised > most ? most : raised;
  }

  Real low, width, least, most;
};

/// The numbers that decide a dropout at one step. Its key comes from a stream of its own.
OSTRAKA_INLINE Draw draw_for_step(const Dropout& dropout, std::uint64_t step) {
  const PhiloxWords key =
      philox({std::uint32_t(step), std::uint32_t(step >> 32U), 2, 0}, dropout.seed);
  return {std::uint64_t{key.b} << 32U | key.a, false, 0, 1, 0, 0, 1};
}

template <class T>
OSTRAKA_INLINE T dropped_out(const Dropout& dropout, T value, float number) {
  return value * (number >= float(dropout.share) ? T(dropout.scale) : T(0));
}

/// By Box and Muller's transform.
template <class Real>
struct Normal {
  static constexpr std::uint32_t stream = 1;

  OSTRAKA_INLINE explicit Normal(const Draw& draw)
      : first_mean(Real(draw.offset)),
        second_mean(Real(draw.second_offset)),
        deviation(Real(draw.scale)) {}

  OSTRAKA_INLINE void operator()(const PhiloxWords& words, Real* out) const {
    if constexpr (sizeof(Real) == 4) {
      pair(fraction<Real>(words.a, 31) + 0x1p-32F, fraction<Real>(words.b, 24), words.b, out);
      pair(fraction<Real>(words.c, 31) + 0x1p-32F, fraction<Real>(words.d, 24), words.d, out + 2);
    } else {
      pair(fraction(words.a, words.b) + 0x1p-54, fraction(words.c, words.d), words.d, out);
    }
  }

  /// `tail` is in (0, 1]. The angle is `turn - 1/2` quarter turns, and as many more as the two low
  /// bits of `quadrant` say.
  OSTRAKA_INLINE void pair(Real tail, Real turn, std::uint32_t quadrant, Real* out) const {
    constexpr int terms = sizeof(Real) == 4 ? 5 : 9;
    const Real square = -2 * logarithm(tail);
    Real radius = deviation;
    if constexpr (sizeof(Real) == 4) radius *= sqrtf(square);
    if constexpr (sizeof(Real) == 8) radius *= sqrt(square);
    const Real angle = (turn - Real{0.5}) * static_cast<Real>(1.5707963267948966);
    const Real cosine = taylor_series<1, terms>(angle * angle);
    const Real sine = angle * taylor_series<2, terms>(angle * angle);
    const bool odd = (quadrant & 1U) != 0;
    if ((quadrant & 2U) != 0) radius = -radius;
    out[0] = first_mean + radius * (odd ? -sine : cosine);
    out[1] = second_mean + radius * (odd ? cosine : sine);
  }

  Real first_mean, second_mean, deviation;
};

}  // namespace ostraka::detail::draws
