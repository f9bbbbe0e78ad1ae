// The steps of reductions and of softmax, for one element.
#pragma once

#include "kernels/map/formulas/definition.hpp"

namespace ostraka::detail::formulas {

inline constexpr std::int64_t nowhere = largest<std::int64_t>;

/// A normal power of two that takes |peak| close to 1, so that scaling by it rounds nothing.
template <class T>
OSTRAKA_INLINE T leveller(T peak) {
  using F = FloatFormat<T>;
  constexpr double highest = F::single ? 0x1p126 : 0x1p1022;
  const T size = real_abs(peak);
  const T bounded = size < T(highest) ? size : T(highest);
  return same_bits<T>((2 * F::bias << F::fraction) - (bits_of(bounded) & F::infinity));
}

struct OSTRAKA_FORMULA(Copy, "copy", numbers | folded) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    return a;
  }
};

/// 1 where `allclose` fails.
struct OSTRAKA_FORMULA(Far, "far", numbers | flags | folded) {
  template <class T>
  OSTRAKA_INLINE static std::int32_t of(T a, T b, double rtol, double atol) {
    using W = std::conditional_t<is_complex<T>, WideComplex, double>;
    double gap = magnitude(minus(convert<W>(a), convert<W>(b)));
    if constexpr (std::is_same_v<T, std::int64_t>) {
      gap = static_cast<double>(Wrapping<T>(a < b ? minus(b, a) : minus(a, b)));
    }
    const bool is_near = !either(!(gap <= atol + rtol * magnitude(convert<W>(b))), gap - gap != 0);
    return !either(is_near, equal(a, b));
  }
};

struct OSTRAKA_FORMULA(Position, "position", ordered | folded) {
  template <class T>
  OSTRAKA_INLINE static std::int64_t of(T a, T extreme, std::int64_t position) {
    return either(a == extreme, is_nan(a)) ? position : std::int64_t{nowhere};
  }
};

struct OSTRAKA_FORMULA(ScaledSquare, "scaled_square", inexact | folded | light) {
  template <class T>
  OSTRAKA_INLINE static RealOf<T> of(T a, RealOf<T> peak) {
    const RealOf<T> scale = leveller(peak);
    if constexpr (is_complex<T>) {
      return (a.real * scale) * (a.real * scale) + (a.imag * scale) * (a.imag * scale);
    } else {
      return (a * scale) * (a * scale);
    }
  }
};

struct OSTRAKA_FORMULA(UnscaledRoot, "unscaled_root", floats) {
  template <class T>
  OSTRAKA_INLINE static T of(T squares, T peak) {
    return real_sqrt(squares) / leveller(peak);
  }
};

struct OSTRAKA_FORMULA(SquaredGap, "squared_gap", inexact | folded | light) {
  template <class T>
  OSTRAKA_INLINE static RealOf<T> of(T a, T mean) {
    const T gap = minus(a, mean);
    if constexpr (is_complex<T>) {
      return gap.real * gap.real + gap.imag * gap.imag;
    } else {
      return gap * gap;
    }
  }
};

struct OSTRAKA_FORMULA(Weight, "weight", floats | folded | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T a, T peak) {
    return decay(a - peak);
  }
};

struct OSTRAKA_FORMULA(Softmax, "softmax", floats | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T a, T peak, T weights) {
    return decay(a - peak) / weights;
  }
};

struct OSTRAKA_FORMULA(LogSoftmax, "log_softmax", floats) {
  template <class T>
  OSTRAKA_INLINE static T of(T a, T peak, T log_weights) {
    return a - peak - log_weights;
  }
};

/// `total` sums the gradient times the result.
struct OSTRAKA_FORMULA(SoftmaxBackward, "softmax_backward", floats) {
  template <class T>
  OSTRAKA_INLINE static T of(T gradient, T result, T total) {
    return result * (gradient - total);
  }
};

/// `total` sums the gradient.
struct OSTRAKA_FORMULA(LogSoftmaxBackward, "log_softmax_backward", floats) {
  template <class T>
  OSTRAKA_INLINE static T of(T gradient, T result, T total) {
    return gradient - decay(result) * total;
  }
};

}  // namespace ostraka::detail::formulas
