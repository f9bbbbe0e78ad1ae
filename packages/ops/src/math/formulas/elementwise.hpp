// What each elementwise operation does to one element, and the types that it takes.
#pragma once

#include "numbers.hpp"

namespace ostraka::detail::math::formulas {

enum : unsigned {
  floats = 1,
  complexes = 2,
  integers = 4,
  flags = 8,
  folded = 16,  ///< Some reduction folds its results.
  costly = 32,  ///< Its arithmetic takes longer than its memory.
  inexact = floats | complexes,
  ordered = floats | integers,
  numbers = inexact | integers
};

template <unsigned Set>
struct Takes {
  static constexpr unsigned takes = Set;
};

inline constexpr double inverse_root_of_two_pi = 0.3989422804014327;

struct Add : Takes<numbers> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a, T b) {
    return plus(a, b);
  }
};

struct Sub : Takes<numbers> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a, T b) {
    return minus(a, b);
  }
};

struct Mul : Takes<numbers | folded> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a, T b) {
    return times(a, b);
  }
};

struct Div : Takes<numbers> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a, T b) {
    return quotient(a, b);
  }
};

struct Pow : Takes<numbers> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a, T b) {
    if constexpr (is_complex<T>) {
      return convert<T>(complex_pow(convert<Wide>(a), convert<Wide>(b)));
    } else if constexpr (std::is_integral_v<T>) {
      return b < 0 && a != 1 && a != -1 ? 0 : whole_power(a, Wrapping<T>(b));
    } else {
      return ::pow(a, b);
    }
  }
};

struct Maximum : Takes<ordered | flags> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a, T b) {
    return combine<ReduceOp::max>(a, b);
  }
};

struct Minimum : Takes<ordered | flags> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a, T b) {
    return combine<ReduceOp::min>(a, b);
  }
};

struct Eq : Takes<numbers | flags> {
  template <class T>
  OSTRAKA_FORMULA static Flag of(T a, T b) {
    return equal(a, b);
  }
};

struct Ne : Takes<numbers | flags> {
  template <class T>
  OSTRAKA_FORMULA static Flag of(T a, T b) {
    return !equal(a, b);
  }
};

struct Lt : Takes<ordered> {
  template <class T>
  OSTRAKA_FORMULA static Flag of(T a, T b) {
    return a < b;
  }
};

struct Le : Takes<ordered> {
  template <class T>
  OSTRAKA_FORMULA static Flag of(T a, T b) {
    return a <= b;
  }
};

struct Gt : Takes<ordered> {
  template <class T>
  OSTRAKA_FORMULA static Flag of(T a, T b) {
    return a > b;
  }
};

struct Ge : Takes<ordered> {
  template <class T>
  OSTRAKA_FORMULA static Flag of(T a, T b) {
    return a >= b;
  }
};

struct Where : Takes<numbers | flags> {
  template <class T>
  OSTRAKA_FORMULA static T of(Flag condition, T a, T b) {
    return condition != 0 ? a : b;
  }
};

struct Neg : Takes<numbers> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a) {
    return negated(a);
  }
};

struct Abs : Takes<numbers | folded> {
  template <class T>
  OSTRAKA_FORMULA static Real<T> of(T a) {
    return magnitude(a);
  }
};

struct Sign : Takes<floats> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a) {
    return T(a > 0) - T(a < 0);
  }
};

struct Conj : Takes<complexes> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a) {
    return {a.real, -a.imag};
  }
};

struct RealOf : Takes<complexes> {
  template <class T>
  OSTRAKA_FORMULA static Real<T> of(T a) {
    return a.real;
  }
};

struct Exp : Takes<inexact | costly> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a) {
    if constexpr (is_complex<T>) {
      return convert<T>(complex_exp(convert<Wide>(a)));
    } else {
      return real_exp(a);
    }
  }
};

struct Log : Takes<inexact | costly> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a) {
    if constexpr (is_complex<T>) {
      return convert<T>(complex_log(convert<Wide>(a)));
    } else {
      return real_log(a);
    }
  }
};

struct Sqrt : Takes<inexact> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a) {
    if constexpr (is_complex<T>) {
      return convert<T>(complex_sqrt(convert<Wide>(a)));
    } else {
      return ::sqrt(a);
    }
  }
};

struct Tanh : Takes<inexact | costly> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a) {
    if constexpr (is_complex<T>) {
      return convert<T>(complex_tanh(convert<Wide>(a)));
    } else {
      return real_tanh(a);
    }
  }
};

struct Relu : Takes<ordered> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a) {
    return a < 0 ? T(0) : a;
  }
};

struct Gelu : Takes<floats | costly> {
  template <class T>
  OSTRAKA_FORMULA static T of(T a) {
    const NormalTail<T> tail(a);
    return Relu::of(a) - tail.unless_vanished(tail.distance * tail.ratio * tail.bell);
  }
};

struct ReluBackward : Takes<floats> {
  template <class T>
  OSTRAKA_FORMULA static T of(T gradient, T result) {
    return result <= 0 ? T(0) : gradient;
  }
};

struct GeluBackward : Takes<floats | costly> {
  template <class T>
  OSTRAKA_FORMULA static T of(T gradient, T a) {
    const NormalTail<T> tail(a);
    const T left =
        tail.unless_vanished((tail.ratio - tail.distance * T(inverse_root_of_two_pi)) * tail.bell);
    const T right = 1 - left;
    return gradient * (a < 0 ? left : right);
  }
};

struct TanhBackward : Takes<inexact> {
  template <class T>
  OSTRAKA_FORMULA static T of(T gradient, T result) {
    return times(gradient, minus(convert<T>(1), times(result, result)));
  }
};

}  // namespace ostraka::detail::math::formulas
