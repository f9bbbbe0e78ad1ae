// Operations on each element, with NumPy's broadcasting and PyTorch's names.
//
// Each has the forms `name([exec,] operands... [, into(c, alpha, beta)])`, is collective over the
// operands' mesh, and records itself when given a graph's values. An operand may be a number. The
// tensors of one call must have one element type.
#pragma once

#include <ostraka/ops/detail/math_records.hpp>

#define OSTRAKA_DETAIL_UNARY(name, Element)                                            \
  OSTRAKA_DETAIL_OPERATION(                                                            \
      name, (detail::ViewOrValue A), (detail::math::Mapped<Element, A>), (const A& a), \
      detail::math::elementwise_record(detail::math::functions::name, {a}), a)

#define OSTRAKA_DETAIL_BINARY(name, Element)                                               \
  OSTRAKA_DETAIL_OPERATION(                                                                \
      name, (detail::math::Operand A, detail::math::OperandBeside<A> B),                   \
      (detail::math::Mapped<OSTRAKA_DETAIL_LIST Element, A, B>), (const A& a, const B& b), \
      detail::math::elementwise_record(detail::math::functions::name, {a, b}), a, b)

#define OSTRAKA_DETAIL_OPERATOR(symbol, name)                                             \
  template <detail::math::Operand A, detail::math::OperandBeside<A> B>                    \
  detail::math::Mapped<detail::math::ElementOf<A, B>, A, B> operator symbol(const A& a,   \
                                                                            const B& b) { \
    return ostraka::name(a, b);                                                           \
  }

namespace ostraka {

OSTRAKA_DETAIL_BINARY(add, (detail::math::ElementOf<A, B>))
OSTRAKA_DETAIL_BINARY(sub, (detail::math::ElementOf<A, B>))
OSTRAKA_DETAIL_BINARY(mul, (detail::math::ElementOf<A, B>))
/// Integer quotients round toward zero, and are 0 where the divisor is.
OSTRAKA_DETAIL_BINARY(div, (detail::math::ElementOf<A, B>))
OSTRAKA_DETAIL_BINARY(pow, (detail::math::ElementOf<A, B>))
/// NaN if either is.
OSTRAKA_DETAIL_BINARY(maximum, (detail::math::ElementOf<A, B>))
OSTRAKA_DETAIL_BINARY(minimum, (detail::math::ElementOf<A, B>))

OSTRAKA_DETAIL_BINARY(eq, (bool))
OSTRAKA_DETAIL_BINARY(ne, (bool))
OSTRAKA_DETAIL_BINARY(lt, (bool))
OSTRAKA_DETAIL_BINARY(le, (bool))
OSTRAKA_DETAIL_BINARY(gt, (bool))
OSTRAKA_DETAIL_BINARY(ge, (bool))

OSTRAKA_DETAIL_UNARY(neg, detail::math::ElementOf<A>)
/// Real for complex elements.
OSTRAKA_DETAIL_UNARY(abs, detail::math::RealElementOf<A>)
OSTRAKA_DETAIL_UNARY(exp, detail::math::ElementOf<A>)
OSTRAKA_DETAIL_UNARY(log, detail::math::ElementOf<A>)
OSTRAKA_DETAIL_UNARY(sqrt, detail::math::ElementOf<A>)
OSTRAKA_DETAIL_UNARY(tanh, detail::math::ElementOf<A>)
OSTRAKA_DETAIL_UNARY(relu, detail::math::ElementOf<A>)
/// The exact form: x times the standard normal distribution function of x.
OSTRAKA_DETAIL_UNARY(gelu, detail::math::ElementOf<A>)

OSTRAKA_DETAIL_OPERATOR(+, add)
OSTRAKA_DETAIL_OPERATOR(-, sub)
OSTRAKA_DETAIL_OPERATOR(*, mul)
OSTRAKA_DETAIL_OPERATOR(/, div)

template <detail::ViewOrValue A>
detail::math::Mapped<detail::math::ElementOf<A>, A> operator-(const A& a) {
  return ostraka::neg(a);
}

/// `a` where the condition, a tensor of `bool`, holds, and `b` elsewhere.
OSTRAKA_DETAIL_OPERATION(where,
                         (detail::ViewOrValue C, detail::math::Operand A, detail::math::Operand B),
                         (detail::math::Mapped<detail::math::ElementOf<A, B>, C, A, B>),
                         (const C& condition, const A& a, const B& b),
                         detail::math::elementwise_record(detail::math::functions::where,
                                                          {condition, a, b}),
                         condition, a, b)

/// A real value comes back as it is. For Views, `conj` marks an operand of `einsum`.
Value conj(const Value& value);

/// Converts the elements as `redistribute` does: `cast<float>(a)`, or `cast(a, type)`.
OSTRAKA_DETAIL_OPERATION(cast, (detail::ViewOrValue A), (detail::Result<A>),
                         (const A& a, ElementType type), detail::math::cast_record(type), a)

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

#undef OSTRAKA_DETAIL_UNARY
#undef OSTRAKA_DETAIL_BINARY
#undef OSTRAKA_DETAIL_OPERATOR
