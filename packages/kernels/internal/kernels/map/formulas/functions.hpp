// Functions of analysis.
#pragma once

#include "kernels/map/formulas/angles.hpp"
#include "kernels/map/formulas/definition.hpp"

namespace ostraka::detail::formulas {

struct OSTRAKA_FORMULA(Abs, "abs", numbers | folded | light) {
  template <class T>
  OSTRAKA_INLINE static RealOf<T> of(T a) {
    return magnitude(a);
  }
  static auto gradient(const auto& s) {
    const ElementType type = s.operand(0).element_type();
    if (!holds_complex(type)) return s.gradient * s.apply("sign", {s.operand(0)});
    return cast(s.gradient, type) *
           (s.operand(0) / cast(where(eq(s.result, 0), 1, s.result), type));
  }
};

struct OSTRAKA_FORMULA(Sign, "sign", floats) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    return T(a > 0) - T(a < 0);
  }
};

struct OSTRAKA_FORMULA(Exp, "exp", inexact | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    if constexpr (is_complex<T>) {
      return convert<T>(complex_exp(convert<WideComplex>(a)));
    } else {
      return real_exp(a);
    }
  }
  static auto gradient(const auto& s) { return s.gradient * conj(s.result); }
};

struct OSTRAKA_FORMULA(Log, "log", inexact | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    if constexpr (is_complex<T>) {
      return convert<T>(complex_log(convert<WideComplex>(a)));
    } else {
      return real_log(a);
    }
  }
  static auto gradient(const auto& s) { return s.gradient / conj(s.operand(0)); }
};

struct OSTRAKA_FORMULA(Sqrt, "sqrt", inexact) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    if constexpr (is_complex<T>) {
      return convert<T>(complex_sqrt(convert<WideComplex>(a)));
    } else {
      return real_sqrt(a);
    }
  }
  static auto gradient(const auto& s) { return s.gradient / conj(s.result * 2); }
};

struct OSTRAKA_FORMULA(Pow, "pow", numbers | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T a, T b) {
    if constexpr (is_complex<T>) {
      return convert<T>(complex_pow(convert<WideComplex>(a), convert<WideComplex>(b)));
    } else if constexpr (std::is_integral_v<T>) {
      return b < 0 && a != 1 && a != -1 ? 0 : whole_power(a, Wrapping<T>(b));
    } else {
      return real_pow(a, b);
    }
  }
  static auto gradient(const auto& s) {
    const auto slope = s.wanted == 0 ? by_base(s, s.operand(0)) : by_exponent(s, s.result);
    return slope ? s.gradient * conj(slope) : slope;
  }

  /// Zero where the exponent is.
  template <class Value>
  static Value by_base(const auto& s, const Value& base) {
    if (const Value& n = s.operand(1)) return n * pow(base, where(eq(n, 0), 0, n - 1));
    const std::complex<double> n = s.number(1);
    if (n == 0.0) return {};
    return (n == 2.0 ? base : pow(base, n - 1.0)) * n;
  }

  /// Zero where the base is and the power is finite, which takes an exponent that is not negative.
  template <class Value>
  static Value by_exponent(const auto& s, const Value& power) {
    if (const Value& base = s.operand(0)) {
      const Value is_flat = where(eq(base, 0), le(abs(power), 1), false);
      return power * log(where(is_flat, 1, base));
    }
    const std::complex<double> base = s.number(0);
    const Value slope = holds_complex(power.element_type()) ? power * std::log(base)
                                                            : power * std::log(base.real());
    return base == 0.0 ? where(le(abs(power), 1), 0, slope) : slope;
  }
};

/// `pow` for a whole exponent from 0 to 7.
struct OSTRAKA_FORMULA(SmallPower, "small_power", ordered) {
  template <class T>
  OSTRAKA_INLINE static T of(T a, T b) {
    const T square = times(a, a), fourth = times(square, square);
    const T rest = b < 4 ? b : b - 4;
    const T even = rest < 2 ? T(1) : square;
    const T low = times(even, either(rest == 1, rest == 3) ? a : T(1));
    return times(low, b < 4 ? T(1) : fourth);
  }
};

struct OSTRAKA_FORMULA(Tanh, "tanh", inexact | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    if constexpr (is_complex<T>) {
      return convert<T>(complex_tanh(convert<WideComplex>(a)));
    } else {
      return real_tanh(a);
    }
  }
  static auto gradient(const auto& s) {
    return s.apply("tanh_backward", {s.gradient, conj(s.result)});
  }
};

struct OSTRAKA_FORMULA(TanhBackward, "tanh_backward", inexact) {
  static constexpr Linear linear = Linear::in_first;
  template <class T>
  OSTRAKA_INLINE static T of(T gradient, T result) {
    return times(gradient, minus(convert<T>(1), times(result, result)));
  }
  static auto gradient(const auto& s) {
    if (s.wanted == 0) return s.apply("tanh_backward", {s.gradient, conj(s.operand(1))});
    return s.gradient * conj(s.operand(0) * s.operand(1) * -2);
  }
};

struct OSTRAKA_FORMULA(Rsqrt, "rsqrt", inexact) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    return quotient(convert<T>(1), Sqrt::of(a));
  }
  static auto gradient(const auto& s) { return s.gradient * conj(pow(s.result, 3) * -0.5); }
};

/// The sine of its operand plus so many quarter turns.
template <unsigned QuarterTurns>
struct Wave {
  template <class T>
  OSTRAKA_INLINE static bool is_usual(T a) {
    return !(real_abs(a) > T(largest_quick_angle));
  }
  template <class T>
  OSTRAKA_INLINE static T of_usual(T a) {
    return quick_sine(a, QuarterTurns);
  }
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    if constexpr (is_complex<T>) {
      const double x = a.real, y = a.imag;
      return convert<T>(QuarterTurns == 0
                            ? WideComplex{::sin(x) * ::cosh(y), ::cos(x) * ::sinh(y)}
                            : WideComplex{::cos(x) * ::cosh(y), -::sin(x) * ::sinh(y)});
    } else {
      if (is_usual(a)) return of_usual(a);
      return T(QuarterTurns == 0 ? ::sin(double{a}) : ::cos(double{a}));
    }
  }
  static auto gradient(const auto& s) {
    return s.gradient * (QuarterTurns == 0 ? conj(cos(s.operand(0))) : -conj(sin(s.operand(0))));
  }
};

struct OSTRAKA_FORMULA(Sin, "sin", inexact | costly), Wave<0>{};
struct OSTRAKA_FORMULA(Cos, "cos", inexact | costly), Wave<1>{};

struct OSTRAKA_FORMULA(Erf, "erf", floats | costly) {
  static constexpr double slope_at_zero = 1.1283791670955126;

  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    // Near 0, where the tail would cancel, Taylor's series.
    const T z = a * a;
    T series;
    if constexpr (FloatFormat<T>::single) {
      series = polynomial(z, -1. / 3, 1. / 10, -1. / 42, 1. / 216, -1. / 1320, 1. / 9360,
                          -1. / 75600, 1. / 685440, -1. / 6894720);
    } else {
      series = polynomial(z, -1. / 3, 1. / 10, -1. / 42, 1. / 216, -1. / 1320, 1. / 9360,
                          -1. / 75600, 1. / 685440, -1. / 6894720, 1. / 76204800, -1. / 918086400,
                          1. / 11975040000, -1. / 168129561600, 1. / 2528170444800,
                          -1. / 40537905408000, 1. / 690452066304000);
    }
    const T linear = real_abs(a) * T(slope_at_zero);
    const NormalTail<T> tail(a * T(1.4142135623730951));
    const T far = 1 - 2 * tail.unless_vanished(tail.ratio * tail.bell);
    return with_sign_of(z < T(0.75) ? linear * (series * z) + linear : far, a);
  }
  static auto gradient(const auto& s) {
    return s.gradient * (exp(-(s.operand(0) * s.operand(0))) * slope_at_zero);
  }
};

}  // namespace ostraka::detail::formulas
