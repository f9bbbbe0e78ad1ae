// The steps of reductions and of softmax, for one element.
#pragma once

#include "elementwise.hpp"

namespace ostraka::detail::math::formulas {

inline constexpr std::int64_t nowhere = largest<std::int64_t>;

/// A normal power of two that takes |peak| close to 1, so that scaling by it rounds nothing.
template <class T>
OSTRAKA_FORMULA T leveller(T peak) {
  using F = Format<T>;
  constexpr double highest = F::single ? 0x1p126 : 0x1p1022;
  const T size = real_abs(peak);
  const T bounded = size < T(highest) ? size : T(highest);
  return same_bits<T>((2 * F::bias << F::fraction) - (bits_of(bounded) & F::infinity));
}

struct Copy : Takes<numbers | folded> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a) {
    return a;
  }
};

/// 1 where `allclose` fails.
struct Far : Takes<numbers | flags | folded> {
  template <class T>
  OSTRAKA_FORMULA static std::int32_t of(T a, T b, double rtol, double atol) {
    using W = std::conditional_t<is_complex<T>, Wide, double>;
    double gap = magnitude(minus(convert<W>(a), convert<W>(b)));
    if constexpr (std::is_same_v<T, std::int64_t>) {
      gap = static_cast<double>(Wrapping<T>(a < b ? minus(b, a) : minus(a, b)));
    }
    const bool near = gap <= atol + rtol * magnitude(convert<W>(b)) && gap - gap == 0;
    return !(near || equal(a, b));
  }
};

struct Position : Takes<ordered | folded> {
  template <class T>
  OSTRAKA_FORMULA static std::int64_t of(T a, T extreme, std::int64_t position) {
    return a == extreme || is_nan(a) ? position : std::int64_t{nowhere};
  }
};

struct ScaledSquare : Takes<inexact | folded> {
  template <class T>
  OSTRAKA_FORMULA static Real<T> of(T a, Real<T> peak) {
    const Real<T> scale = leveller(peak);
    if constexpr (is_complex<T>) {
      return (a.real * scale) * (a.real * scale) + (a.imag * scale) * (a.imag * scale);
    } else {
      return (a * scale) * (a * scale);
    }
  }
};

struct UnscaledRoot : Takes<floats> {
  template <class T>
  OSTRAKA_FORMULA static T of(T squares, T peak) {
    return ::sqrt(squares) / leveller(peak);
  }
};

struct Weight : Takes<floats | folded | costly> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a, T peak) {
    return decay(a - peak);
  }
};

struct Softmax : Takes<floats | costly> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a, T peak, T weights) {
    return decay(a - peak) / weights;
  }
};

struct LogSoftmax : Takes<floats> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a, T peak, T log_weights) {
    return a - peak - log_weights;
  }
};

/// `total` sums the gradient times the result.
struct SoftmaxBackward : Takes<floats> {
  template <class T>
  OSTRAKA_FORMULA static T of(T gradient, T result, T total) {
    return result * (gradient - total);
  }
};

/// `total` sums the gradient.
struct LogSoftmaxBackward : Takes<floats> {
  template <class T>
  OSTRAKA_FORMULA static T of(T gradient, T result, T total) {
    return gradient - decay(result) * total;
  }
};

}  // namespace ostraka::detail::math::formulas
