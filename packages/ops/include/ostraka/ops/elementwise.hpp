/// @file
/// Operations on each element, with NumPy's broadcasting and PyTorch's names.
///
/// Each has the forms `name([exec,] operands... [, into(c, alpha, beta)])`, is collective over the
/// operands' mesh, and records itself when given a graph's values. An operand may be a number. The
/// tensors of one call must have one element type, but that `add`, `sub`, `mul` and `div` take a
/// real one beside a complex one. What does not fit is a `ShardingError`. `detail/signatures.hpp`
/// explains the result types.
#pragma once

#include <ostraka/ops/detail/math_records.hpp>

namespace ostraka {

/// `a + b`.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto add(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"add">(arguments...);
}

/// `a - b`.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto sub(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"sub">(arguments...);
}

/// `a * b`.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto mul(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"mul">(arguments...);
}

/// `a / b`. Integer quotients round toward zero, and are 0 where the divisor is.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto div(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"div">(arguments...);
}

/// `a` to the power of `b`.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto pow(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"pow">(arguments...);
}

/// The larger of the two; NaN if either is.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto maximum(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"maximum">(arguments...);
}

/// The smaller of the two; NaN if either is.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto minimum(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"minimum">(arguments...);
}

/// `a == b`, as `bool`.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto eq(const Arguments&... arguments) -> detail::ComparisonResult<Arguments...> {
  return detail::call_function<"eq">(arguments...);
}

/// `a != b`, as `bool`.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto ne(const Arguments&... arguments) -> detail::ComparisonResult<Arguments...> {
  return detail::call_function<"ne">(arguments...);
}

/// `a < b`, as `bool`.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto lt(const Arguments&... arguments) -> detail::ComparisonResult<Arguments...> {
  return detail::call_function<"lt">(arguments...);
}

/// `a <= b`, as `bool`.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto le(const Arguments&... arguments) -> detail::ComparisonResult<Arguments...> {
  return detail::call_function<"le">(arguments...);
}

/// `a > b`, as `bool`.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto gt(const Arguments&... arguments) -> detail::ComparisonResult<Arguments...> {
  return detail::call_function<"gt">(arguments...);
}

/// `a >= b`, as `bool`.
template <class... Arguments>
requires detail::BinaryCall<Arguments...>
auto ge(const Arguments&... arguments) -> detail::ComparisonResult<Arguments...> {
  return detail::call_function<"ge">(arguments...);
}

/// `-a`.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto neg(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"neg">(arguments...);
}

/// The magnitude, which is real for complex elements.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto abs(const Arguments&... arguments) -> detail::MagnitudeResult<Arguments...> {
  return detail::call_function<"abs">(arguments...);
}

/// e to the power of `a`.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto exp(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"exp">(arguments...);
}

/// The natural logarithm.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto log(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"log">(arguments...);
}

/// The square root.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto sqrt(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"sqrt">(arguments...);
}

/// The hyperbolic tangent.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto tanh(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"tanh">(arguments...);
}

/// `maximum(a, 0)`.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto relu(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"relu">(arguments...);
}

/// `1 / sqrt(a)`.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto rsqrt(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"rsqrt">(arguments...);
}

/// The sine, of radians.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto sin(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"sin">(arguments...);
}

/// The cosine, of radians.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto cos(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"cos">(arguments...);
}

/// The error function.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto erf(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"erf">(arguments...);
}

/// `1 / (1 + exp(-a))`.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto sigmoid(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"sigmoid">(arguments...);
}

/// x times its sigmoid.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto silu(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"silu">(arguments...);
}

/// `minimum(maximum(a, low), high)`, given `([exec,] a, low, high [, into(c)])`.
template <class... Arguments>
requires detail::TernaryCall<Arguments...>
auto clamp(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"clamp">(arguments...);
}

/// The exact form: x times the standard normal distribution function of x.
template <class... Arguments>
requires detail::UnaryCall<Arguments...>
auto gelu(const Arguments&... arguments) -> detail::ElementwiseResult<Arguments...> {
  return detail::call_function<"gelu">(arguments...);
}

/// With "tanh", the form that GPT-2 uses; with "none", the exact one.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Output...> gelu(const X& x, std::string_view approximate,
                                             const Output&... into) {
  return detail::run_or_record(detail::math::gelu_record(approximate), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Output...> gelu(const Exec& exec, const X& x,
                                             std::string_view approximate, const Output&... into) {
  return detail::run_or_record(detail::math::gelu_record(approximate), exec, x, into...);
}

/// As `add`.
template <detail::math::Operand A, detail::math::OperandBeside<A> B>
detail::ElementwiseResult<A, B> operator+(const A& a, const B& b) {
  return ostraka::add(a, b);
}
/// As `sub`, or with one operand as `neg`.
template <detail::math::Operand A, detail::math::OperandBeside<A> B>
detail::ElementwiseResult<A, B> operator-(const A& a, const B& b) {
  return ostraka::sub(a, b);
}
/// As `mul`.
template <detail::math::Operand A, detail::math::OperandBeside<A> B>
detail::ElementwiseResult<A, B> operator*(const A& a, const B& b) {
  return ostraka::mul(a, b);
}
/// As `div`.
template <detail::math::Operand A, detail::math::OperandBeside<A> B>
detail::ElementwiseResult<A, B> operator/(const A& a, const B& b) {
  return ostraka::div(a, b);
}

template <detail::ViewOrValue A>
detail::ElementwiseResult<A> operator-(const A& a) {
  return ostraka::neg(a);
}

/// On a View it writes its own memory, as `into` does. A graph's value is assigned a new one.
template <detail::Sharded A, detail::math::Operand B>
const A& operator+=(const A& a, const B& b) {
  ostraka::add(a, b, into(a));
  return a;
}
template <detail::math::Operand B>
Value& operator+=(Value& a, const B& b) {
  return a = ostraka::add(a, b);
}
/// As `+=`, with `sub`.
template <detail::Sharded A, detail::math::Operand B>
const A& operator-=(const A& a, const B& b) {
  ostraka::sub(a, b, into(a));
  return a;
}
template <detail::math::Operand B>
Value& operator-=(Value& a, const B& b) {
  return a = ostraka::sub(a, b);
}
/// As `+=`, with `mul`.
template <detail::Sharded A, detail::math::Operand B>
const A& operator*=(const A& a, const B& b) {
  ostraka::mul(a, b, into(a));
  return a;
}
template <detail::math::Operand B>
Value& operator*=(Value& a, const B& b) {
  return a = ostraka::mul(a, b);
}
/// As `+=`, with `div`.
template <detail::Sharded A, detail::math::Operand B>
const A& operator/=(const A& a, const B& b) {
  ostraka::div(a, b, into(a));
  return a;
}
template <detail::math::Operand B>
Value& operator/=(Value& a, const B& b) {
  return a = ostraka::div(a, b);
}

/// `a` where the condition, a tensor of `bool`, holds, and `b` elsewhere.
template <detail::ViewOrValue C, detail::math::Operand A, detail::math::Operand B,
          detail::OptionalInto... Output>
detail::WhereResult<C, A, B, Output...> where(const C& condition, const A& a, const B& b,
                                              const Output&... into) {
  return detail::call_function<"where">(condition, a, b, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue C, detail::math::Operand A,
          detail::math::Operand B, detail::OptionalInto... Output>
detail::WhereResult<C, A, B, Output...> where(const Exec& exec, const C& condition, const A& a,
                                              const B& b, const Output&... into) {
  return detail::call_function<"where">(exec, condition, a, b, into...);
}

/// A real value comes back as it is. For Views, `conj` marks an operand of `einsum`.
Value conj(const Value& value);

/// Converts the elements as `redistribute` does: `cast<float>(a)`, or `cast(a, type)`.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> cast(const A& a, ElementType type, const Output&... into) {
  return detail::run_or_record(detail::math::cast_record(type), a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> cast(const Exec& exec, const A& a, ElementType type,
                                  const Output&... into) {
  return detail::run_or_record(detail::math::cast_record(type), exec, a, into...);
}

template <class T, detail::ViewOrValue A>
detail::math::Mapped<T, A> cast(const A& a) {
  return ostraka::cast(a, element_type_of<T>);
}
template <class T, detail::ExecutionSpace Exec, detail::Sharded A>
detail::math::Mapped<T, A> cast(const Exec& exec, const A& a) {
  return ostraka::cast(exec, a, element_type_of<T>);
}
template <class T>
void cast(const AnyShardedView& a, const detail::Into& output) {
  ostraka::cast(a, element_type_of<T>, output);
}
template <class T, detail::ExecutionSpace Exec>
void cast(const Exec& exec, const AnyShardedView& a, const detail::Into& output) {
  ostraka::cast(exec, a, element_type_of<T>, output);
}

}  // namespace ostraka
