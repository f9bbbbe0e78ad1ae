// What the layers of a network apply to each element.
#pragma once

#include "kernels/map/formulas/definition.hpp"

namespace ostraka::detail::formulas {

struct OSTRAKA_FORMULA(Relu, "relu", ordered) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    return a < 0 ? T(0) : a;
  }
  static auto gradient(const auto& s) { return s.apply("relu_backward", {s.gradient, s.result}); }
};

struct OSTRAKA_FORMULA(ReluBackward, "relu_backward", floats) {
  static constexpr Linear linear = Linear::in_first;
  template <class T>
  OSTRAKA_INLINE static T of(T gradient, T result) {
    return result <= 0 ? T(0) : gradient;
  }
  static auto gradient(const auto& s) {
    return s.wanted == 0 ? s.apply("relu_backward", {s.gradient, s.operand(1)}) : s.zero();
  }
};

struct OSTRAKA_FORMULA(Gelu, "gelu", floats | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    const NormalTail<T> tail(a);
    return Relu::of(a) - tail.unless_vanished(tail.distance * tail.ratio * tail.bell);
  }
  static auto gradient(const auto& s) {
    return s.apply("gelu_backward", {s.gradient, s.operand(0)});
  }
};

inline constexpr double inverse_root_of_two_pi = 0.3989422804014327;

struct OSTRAKA_FORMULA(GeluBackward, "gelu_backward", floats | costly) {
  static constexpr Linear linear = Linear::in_first;
  template <class T>
  OSTRAKA_INLINE static T of(T gradient, T a) {
    const NormalTail<T> tail(a);
    const T left =
        tail.unless_vanished((tail.ratio - tail.distance * T(inverse_root_of_two_pi)) * tail.bell);
    const T right = 1 - left;
    return gradient * (a < 0 ? left : right);
  }
  static auto gradient(const auto& s) {
    if (s.wanted == 0) return s.apply("gelu_backward", {s.gradient, s.operand(1)});
    const auto square = s.operand(1) * s.operand(1);
    const auto density = exp(square * -0.5) * inverse_root_of_two_pi;
    return s.gradient * (s.operand(0) * (density * (2 - square)));
  }
};

/// 1 / (1 + e^-x), and 1 minus that, each without cancellation.
template <class T>
struct Logistic {
  OSTRAKA_INLINE explicit Logistic(T x) {
    const T small = decay(-real_abs(x)), upper = 1 / (1 + small), lower = small * upper;
    value = x < 0 ? lower : upper;
    complement = x < 0 ? upper : lower;
  }

  T value, complement;
};

struct OSTRAKA_FORMULA(Sigmoid, "sigmoid", floats | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    return Logistic<T>(a).value;
  }
  static auto gradient(const auto& s) { return s.gradient * (s.result * (1 - s.result)); }
};

struct OSTRAKA_FORMULA(Silu, "silu", floats | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    return a * Logistic<T>(a).value;
  }
  static auto gradient(const auto& s) {
    return s.apply("silu_backward", {s.gradient, s.operand(0)});
  }
};

struct OSTRAKA_FORMULA(SiluBackward, "silu_backward", floats | costly) {
  static constexpr Linear linear = Linear::in_first;
  template <class T>
  OSTRAKA_INLINE static T of(T gradient, T a) {
    const Logistic<T> gate(a);
    return gradient * (gate.value * (1 + a * gate.complement));
  }
  static auto gradient(const auto& s) {
    if (s.wanted == 0) return s.apply("silu_backward", {s.gradient, s.operand(1)});
    const auto gate = sigmoid(s.operand(1));
    return s.gradient * (s.operand(0) * (gate * (1 - gate) * (2 + s.operand(1) * (1 - 2 * gate))));
  }
};

/// Half of 1 + tanh(u) is the logistic function of 2 u, which is a (linear + cubic a^2).
struct TanhForm {
  static constexpr double linear = 1.5957691216057308, cubic = 0.044715 * linear;
};

struct OSTRAKA_FORMULA(GeluTanh, "gelu_tanh", floats | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T a) {
    return a * Logistic<T>(a * (T(TanhForm::linear) + T(TanhForm::cubic) * (a * a))).value;
  }
  static auto gradient(const auto& s) {
    return s.apply("gelu_tanh_backward", {s.gradient, s.operand(0)});
  }
};

struct OSTRAKA_FORMULA(GeluTanhBackward, "gelu_tanh_backward", floats | costly) {
  static constexpr Linear linear = Linear::in_first;
  template <class T>
  OSTRAKA_INLINE static T of(T gradient, T a) {
    const T curve = T(TanhForm::cubic) * at_most(a * a, 1e4);  // The gate is 0 or 1 long before.
    const Logistic<T> gate(a * (T(TanhForm::linear) + curve));
    return gradient * (gate.value * (1 + a * gate.complement * (T(TanhForm::linear) + 3 * curve)));
  }
  static auto gradient(const auto& s) {
    if (s.wanted == 0) return s.apply("gelu_tanh_backward", {s.gradient, s.operand(1)});
    const auto& a = s.operand(1);
    const auto curve = a * a * TanhForm::cubic;
    const auto gate = sigmoid(a * (curve + TanhForm::linear));
    const auto slope = 3 * curve + TanhForm::linear;
    const auto bend = 2 * slope + 6 * curve + a * slope * slope * (1 - 2 * gate);
    return s.gradient * (s.operand(0) * (gate * (1 - gate) * bend));
  }
};

}  // namespace ostraka::detail::formulas
