// Functions of floats and doubles, good to a few ulp. They have no branches and no calls, so that
// compilers vectorise loops over them; hosts and devices run the same code.
#pragma once

#include <math.h>

#include "kernels/types/arithmetic.hpp"

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
#error "These formulas need IEEE arithmetic; put no fast-math option after Ostraka's own."
#endif

namespace ostraka::detail {

template <class T>
struct FloatFormat {
  static constexpr bool single = std::is_same_v<T, float>;
  using Bits = std::conditional_t<single, std::uint32_t, std::uint64_t>;
  static constexpr int fraction = single ? 23 : 52;
  static constexpr Bits bias = single ? 127 : 1023;
  static constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
  static constexpr Bits infinity = (2 * bias + 1) << fraction;
  /// Numbers next to it are 1 apart, so adding it rounds, and leaves the integer in the low bits.
  static constexpr T rounder = T(Bits{3} << (fraction - 1));
  /// The first has so few bits that its product with an exponent is exact.
  static constexpr T ln2_high = single ? T(0x1.62ep-1) : T(0x1.62e42feep-1);
  static constexpr T ln2_low = single ? T(0x1.0bfbe8e7bcd5ep-15) : T(0x1.a39ef35793c76p-33);
};

template <class T>
OSTRAKA_INLINE typename FloatFormat<T>::Bits bits_of(T x) {
  return same_bits<typename FloatFormat<T>::Bits>(x);
}

template <class T>
OSTRAKA_INLINE T real_abs(T x) {
  return same_bits<T>(bits_of(x) & ~FloatFormat<T>::sign);
}

template <class T>
OSTRAKA_INLINE T with_sign_of(T magnitude, T x) {
  return same_bits<T>(bits_of(magnitude) | (bits_of(x) & FloatFormat<T>::sign));
}

template <class T>
OSTRAKA_INLINE T real_sqrt(T x) {
  return FloatFormat<T>::single ? T(::sqrtf(float(x))) : T(::sqrt(double(x)));
}

/// A NaN stays.
template <class T>
OSTRAKA_INLINE T at_most(T x, double limit) {
  return T(limit) < x ? T(limit) : x;
}

/// From the constant term up. Pairs of terms halve the chain of dependent operations.
template <class T>
OSTRAKA_INLINE T polynomial(T /*x*/, double only) {
  return T(only);
}

template <class T, class... Rest>
OSTRAKA_INLINE T polynomial(T x, double first, double second, Rest... rest) {
  const T pair = T(second) * x + T(first);
  if constexpr (sizeof...(Rest) == 0) {
    return pair;
  } else {
    return polynomial(x, rest...) * (x * x) + pair;
  }
}

/// The same with the fewest multiplications, for loops that have other work to overlap with it.
template <class T, class... Rest>
OSTRAKA_INLINE T horner([[maybe_unused]] T x, double first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return T(first);
  } else {
    return horner(x, rest...) * x + T(first);
  }
}

/// e^(x + small) as 2^n (1 + excess).
template <class T>
struct Exponential {
  using F = FloatFormat<T>;
  static constexpr T shift = F::rounder + T(F::bias);

  OSTRAKA_INLINE explicit Exponential(T x, T small = T(-0.0))
      : shifted(x * T(1.4426950408889634) + shift) {
    high = x - n() * F::ln2_high;
    low = small - n() * F::ln2_low;
    const T r = high + low;
    // Chebyshev fits of (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
    T tail;
    if constexpr (F::single) {
      tail = polynomial(r, 0.5, 0.16666577, 0.0416665546, 0.00836317763, 0.00139261818);
    } else {
      tail = polynomial(r, 0.5, 0.16666666666666671, 0.04166666666666667, 0.0083333333333261365,
                        0.0013888888888883749, 0.00019841269874815833, 2.4801587325544319e-5,
                        2.7557255406285044e-6, 2.755727364745109e-7, 2.5105214474751414e-8,
                        2.0914685161418068e-9);
    }
    excess = tail * (r * r) + r;
    curve = tail * (r * r);
  }

  OSTRAKA_INLINE T n() const { return shifted - shift; }
  /// 2^n for `n + shift`, if that is a normal number.
  OSTRAKA_INLINE static T power(T of) { return same_bits<T>(bits_of(of) << F::fraction); }
  OSTRAKA_INLINE T if_normal() const { return power(shifted) * excess + power(shifted); }

  /// Two factors reach the subnormal numbers and infinity.
  OSTRAKA_INLINE T scaled(T value) const {
    const T half = n() * T(0.5) + shift;
    return value * power(half) * power(shifted - half + shift);
  }

  T shifted;
  T excess;
  T high, low, curve;  ///< They add up to the excess, and the first is exact.
};

template <class T>
OSTRAKA_INLINE T real_exp(T x) {
  constexpr double limit = FloatFormat<T>::single ? 110 : 760;
  const Exponential<T> e(with_sign_of(at_most(real_abs(x), limit), x));
  return e.scaled(1 + e.excess);
}

/// For x <= 0. Results next to the subnormal numbers, which are slow, become 0.
template <class T>
OSTRAKA_INLINE T decay(T x) {
  const T value = Exponential<T>(x).if_normal();
  return x < T(FloatFormat<T>::single ? -87 : -708) ? T(0) : value;
}

template <class T>
OSTRAKA_INLINE T real_tanh(T x) {
  const Exponential<T> e(2 * at_most(real_abs(x), 20));
  const T power = e.power(e.shifted);
  const T above_one = power * e.excess + (power - 1);
  return with_sign_of(above_one / (above_one + 2), x);
}

/// A positive x as 2^n (1 + f), with 1 + f between the roots of 1/2 and 2.
template <class T>
struct Binade {
  using F = FloatFormat<T>;
  using Bits = typename F::Bits;

  OSTRAKA_INLINE explicit Binade(T x) {
    constexpr Bits one = F::bias << F::fraction;
    const T boosted = x * T(0x1p60);
    const bool tiny = x < T(0x1p-100);
    const Bits root = bits_of(T(0.70710678118654752));
    const Bits moved = bits_of(tiny ? boosted : x) + (one - root);
    f = same_bits<T>((moved & ((Bits{1} << F::fraction) - 1)) + root) - 1;
    n = same_bits<T>(bits_of(T{F::rounder}) + (moved >> F::fraction)) -
        (tiny ? F::rounder + T(F::bias + 60) : F::rounder + T(F::bias));
  }

  /// The logarithm of x, given what it is if x is positive and finite.
  OSTRAKA_INLINE static T logarithm(T x, T value) {
    const T infinity = same_bits<T>(Bits{F::infinity});
    const T not_positive = x == 0 ? -infinity : same_bits<T>(F::infinity | F::infinity >> 1);
    const T positive = x == infinity ? x : value;
    return x > 0 ? positive : not_positive;
  }

  T n, f;
};

template <class T>
OSTRAKA_INLINE T real_log(T x) {
  using F = FloatFormat<T>;
  const Binade<T> binade(x);
  const T n = binade.n, f = binade.f;
  // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
  const T s = f / (2 + f);
  const T z = s * s;
  T series;
  if constexpr (F::single) {
    series = polynomial(z, 2. / 3, 2. / 5, 2. / 7, 2. / 9);
  } else {
    series = polynomial(z, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17,
                        2. / 19, 2. / 21);
  }
  return binade.logarithm(x, n * F::ln2_high + (f + (n * F::ln2_low - s * (f - z * series))));
}

/// e^(-square / 2), if that is a normal number.
OSTRAKA_INLINE float bell_of(float square) {
  using F = FloatFormat<float>;
  const float shifted = square * -0.7213475204444817F + F::rounder;
  const float n = shifted - F::rounder;
  const float r = (square + n * (2 * F::ln2_high)) + n * (2 * F::ln2_low);
  // A minimax fit of e^(-r / 2) for |r| <= ln(2).
  const float fit =
      horner(r, 1, -0.499999854, 0.124997874, -0.0208345452, 0.00261862059, -0.000259072329);
  return same_bits<float>(bits_of(fit) + (bits_of(shifted) << F::fraction));
}

/// The standard normal distribution at -|x|, without the cancellation of 1 + erf.
template <class T>
struct NormalTail {
  using F = FloatFormat<T>;

  OSTRAKA_INLINE explicit NormalTail(T x) : distance(real_abs(x)) {
    if constexpr (F::single) {  // An exact square would cost a sixth of the time.
      bell = bell_of(x * x);
    } else {
      const T upper = same_bits<T>(bits_of(distance) >> 27 << 27);  // Its square is exact.
      const T rest = (distance - upper) * (distance + upper);
      bell = Exponential<T>(T(-0.5) * upper * upper, T(-0.5) * rest).if_normal();
    }
    // Chebyshev fits of (distance + pole) * probability / bell.
    constexpr T pole = F::single ? 3 : 5;
    const T t = 1 / (distance + pole);
    const T u = 1 - 2 * pole * t;
    T fit;
    if constexpr (F::single) {
      fit = horner(u, 0.729083663, -0.5093319, 0.230019617, -0.047262585, -0.0104833721,
                   0.00695129793, 0.00109366593, -0.000936934286, -0.000293699355);
    } else {
      fit = polynomial(u, 0.76919304975006297, -0.66538250289005679, 0.49530561596997414,
                       -0.31353315667129711, 0.16502036617050069, -0.069118638706479819,
                       0.020795066797569856, -0.0029933767690944728, -0.00079786937489119333,
                       0.00054489906269585206, -5.9375866167360709e-5, -4.9762853165030136e-5,
                       1.6681703609772679e-5, 3.9811827415325775e-6, -2.7703209441469523e-6,
                       -3.3749652035246319e-7, 4.3443907263764585e-7, 4.3758415982855749e-8,
                       -6.6675293392275716e-8, -1.0618274174239376e-8, 7.6304104178731823e-9,
                       2.2249387677164433e-9);
    }
    ratio = t * fit;
  }

  /// Where the bell nears the subnormal numbers, the members mean nothing and this gives 0.
  OSTRAKA_INLINE T unless_vanished(T value) const {
    return distance > T(F::single ? 13 : 37.5) ? T(0) : value;
  }

  T distance;  ///< |x|.
  T bell;      ///< e^(-x^2 / 2).
  T ratio;     ///< The probability over the bell.
};

}  // namespace ostraka::detail
