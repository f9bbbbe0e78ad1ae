// Arithmetic, comparisons and choices.
#pragma once

#include "kernels/map/formulas/definition.hpp"

namespace ostraka::detail::formulas {

struct OSTRAKA_FORMULA(Add, "add", numbers | mixed | light) {
  static constexpr Linear linear = Linear::in_sums;
  template <class T>
  OSTRAKA_INLINE static T of(T a, T b) {
    return plus(a, b);
  }
  static auto gradient(const auto& s) { return s.gradient; }
};

struct OSTRAKA_FORMULA(Sub, "sub", numbers | mixed | light) {
  static constexpr Linear linear = Linear::in_sums;
  template <class T>
  OSTRAKA_INLINE static T of(T a, T b) {
    return minus(a, b);
  }
  static auto gradient(const auto& s) { return s.wanted == 0 ? s.gradient : -s.gradient; }
};

struct OSTRAKA_FORMULA(Mul, "mul", numbers | folded | mixed | light) {
  static constexpr Linear linear = Linear::in_products;
  template <class T>
  OSTRAKA_INLINE static T of(T a, T b) {
    return times(a, b);
  }
  static auto gradient(const auto& s) {
    return s.apply("mul", {s.gradient, s.conjugate(1 - s.wanted)});
  }
};

struct OSTRAKA_FORMULA(Div, "div", numbers | mixed | light) {
  static constexpr Linear linear = Linear::in_first;
  template <class T>
  OSTRAKA_INLINE static T of(T a, T b) {
    return quotient(a, b);
  }
  static auto gradient(const auto& s) {
    const auto share = s.apply("div", {s.gradient, s.conjugate(1)});
    return s.wanted == 0 ? share : -(share * conj(s.result));
  }
};

struct OSTRAKA_FORMULA(Neg, "neg", numbers | light) {
  static constexpr Linear linear = Linear::in_sums;
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    return negated(a);
  }
  static auto gradient(const auto& s) { return -s.gradient; }
};

/// Equal operands get half each.
auto extreme_gradient(const auto& s, const char* loses) {
  const auto &own = s.operands[s.wanted], &other = s.operands[1 - s.wanted];
  const auto shared = where(s.apply("eq", {own, other}), s.gradient / 2, s.gradient);
  return where(s.apply(loses, {own, other}), 0, shared);
}

struct OSTRAKA_FORMULA(Maximum, "maximum", ordered | flags | light) {
  static constexpr Linear linear = Linear::in_maxima;
  template <class T>
  OSTRAKA_INLINE static T of(T a, T b) {
    return combine<ReduceOp::max>(a, b);
  }
  static auto gradient(const auto& s) { return extreme_gradient(s, "lt"); }
};

struct OSTRAKA_FORMULA(Minimum, "minimum", ordered | flags | light) {
  static constexpr Linear linear = Linear::in_minima;
  template <class T>
  OSTRAKA_INLINE static T of(T a, T b) {
    return combine<ReduceOp::min>(a, b);
  }
  static auto gradient(const auto& s) { return extreme_gradient(s, "gt"); }
};

struct OSTRAKA_FORMULA(Clamp, "clamp", ordered) {
  template <class T>
  OSTRAKA_INLINE static T of(T a, T low, T high) {
    return Minimum::of(Maximum::of(a, low), high);
  }
  static auto gradient(const auto& s) {
    const auto &a = s.operands[0], &low = s.operands[1], &high = s.operands[2];
    if (s.wanted == 0) {
      return where(s.apply("ge", {a, low}), where(s.apply("le", {a, high}), s.gradient, 0), 0);
    }
    if (s.wanted == 2)
      return where(s.apply("gt", {s.apply("maximum", {a, low}), high}), s.gradient, 0);
    return where(s.apply("lt", {a, low}), where(s.apply("lt", {low, high}), s.gradient, 0), 0);
  }
};

struct OSTRAKA_FORMULA(Eq, "eq", numbers | flags | light) {
  template <class T>
  OSTRAKA_INLINE static Flag of(T a, T b) {
    return equal(a, b);
  }
  OSTRAKA_INLINE static Flag of_parts(Flag real, Flag imaginary) { return real & imaginary; }
};

struct OSTRAKA_FORMULA(Ne, "ne", numbers | flags | light) {
  template <class T>
  OSTRAKA_INLINE static Flag of(T a, T b) {
    return !equal(a, b);
  }
  OSTRAKA_INLINE static Flag of_parts(Flag real, Flag imaginary) { return real | imaginary; }
};

struct OSTRAKA_FORMULA(Lt, "lt", ordered | light) {
  template <class T>
  OSTRAKA_INLINE static Flag of(T a, T b) {
    return a < b;
  }
};

struct OSTRAKA_FORMULA(Le, "le", ordered | light) {
  template <class T>
  OSTRAKA_INLINE static Flag of(T a, T b) {
    return a <= b;
  }
};

struct OSTRAKA_FORMULA(Gt, "gt", ordered | light) {
  template <class T>
  OSTRAKA_INLINE static Flag of(T a, T b) {
    return a > b;
  }
};

struct OSTRAKA_FORMULA(Ge, "ge", ordered | light) {
  template <class T>
  OSTRAKA_INLINE static Flag of(T a, T b) {
    return a >= b;
  }
};

struct OSTRAKA_FORMULA(Where, "where", numbers | flags) {
  static constexpr Linear linear = Linear::in_sums;
  template <class T>
  OSTRAKA_INLINE static T of(Flag condition, T a, T b) {
    if constexpr (is_complex<T>) {
      return {of(condition, a.real, b.real), of(condition, a.imag, b.imag)};
    } else {
      return condition != 0 ? a : b;
    }
  }
  static auto gradient(const auto& s) {
    return s.wanted == 1 ? where(s.operand(0), s.gradient, 0) : where(s.operand(0), 0, s.gradient);
  }
};

/// Zero above a diagonal.
struct OSTRAKA_FORMULA(LowerTriangle, "lower_triangle", numbers | flags) {
  template <class T>
  OSTRAKA_INLINE static T of(T a, std::int64_t height_above) {
    return Where::of(Flag(height_above <= 0), a, T{});
  }
};

struct OSTRAKA_FORMULA(Conj, "conj", complexes) {
  static constexpr Linear linear = Linear::in_sums;
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    return {a.real, -a.imag};
  }
  static auto gradient(const auto& s) { return conj(s.gradient); }
};

struct OSTRAKA_FORMULA(Real, "real", complexes) {
  static constexpr Linear linear = Linear::in_sums;
  template <class T>
  OSTRAKA_INLINE static RealOf<T> of(T a) {
    return a.real;
  }
  static auto gradient(const auto& s) { return cast(s.gradient, s.operand(0).element_type()); }
};

}  // namespace ostraka::detail::formulas
