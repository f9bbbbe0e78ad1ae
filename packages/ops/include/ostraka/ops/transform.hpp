/// @file
/// Collective over the operands' mesh. What does not fit is a `ShardingError`.
#pragma once

#include <ostraka/ops/detail/transform_loop.hpp>

namespace ostraka {
namespace detail {

/// As `ElementwiseResult`, with the elements that the function returns.
template <class Body, class... Inputs>
using TransformResult = typename math::Transformed<Body, Inputs...>::type;

}  // namespace detail

/// `transform([exec,] a, b, ..., KOKKOS_LAMBDA(double x, int y, ...) { return ...; } [, into(c)])`
/// applies a function to the elements of one to four tensors, which broadcast and may differ in
/// type. Any `P` is reduced first. Collective over their mesh.
///
/// The result holds what the function returns. For an `AnyShardedView` or a graph's value, the
/// function's parameters must name the elements' exact types. It has no gradient.
template <detail::ViewOrValue A, detail::math::Callable Body, detail::OptionalInto... Output>
auto transform(const A& a, const Body& body, const Output&... into)
    -> detail::VoidIfInto<detail::TransformResult<Body, A>, Output...> {
  return detail::run_or_record(detail::math::transform_record_of<A>(body), a, into...);
}
template <class Exec, detail::ViewOrValue A, detail::math::Callable Body,
          detail::OptionalInto... Output, detail::IfExecutionSpace<Exec> = 0>
auto transform(const Exec& exec, const A& a, const Body& body, const Output&... into)
    -> detail::VoidIfInto<detail::TransformResult<Body, A>, Output...> {
  return detail::run_or_record(detail::math::transform_record_of<A>(body), exec, a, into...);
}

template <detail::ViewOrValue A, detail::ViewOrValue B, detail::math::Callable Body,
          detail::OptionalInto... Output>
auto transform(const A& a, const B& b, const Body& body, const Output&... into)
    -> detail::VoidIfInto<detail::TransformResult<Body, A, B>, Output...> {
  return detail::run_or_record(detail::math::transform_record_of<A, B>(body), a, b, into...);
}
template <class Exec, detail::ViewOrValue A, detail::ViewOrValue B, detail::math::Callable Body,
          detail::OptionalInto... Output, detail::IfExecutionSpace<Exec> = 0>
auto transform(const Exec& exec, const A& a, const B& b, const Body& body, const Output&... into)
    -> detail::VoidIfInto<detail::TransformResult<Body, A, B>, Output...> {
  return detail::run_or_record(detail::math::transform_record_of<A, B>(body), exec, a, b, into...);
}

template <detail::ViewOrValue A, detail::ViewOrValue B, detail::ViewOrValue C,
          detail::math::Callable Body, detail::OptionalInto... Output>
auto transform(const A& a, const B& b, const C& c, const Body& body, const Output&... into)
    -> detail::VoidIfInto<detail::TransformResult<Body, A, B, C>, Output...> {
  return detail::run_or_record(detail::math::transform_record_of<A, B, C>(body), a, b, c, into...);
}
template <class Exec, detail::ViewOrValue A, detail::ViewOrValue B, detail::ViewOrValue C,
          detail::math::Callable Body, detail::OptionalInto... Output,
          detail::IfExecutionSpace<Exec> = 0>
auto transform(const Exec& exec, const A& a, const B& b, const C& c, const Body& body,
               const Output&... into)
    -> detail::VoidIfInto<detail::TransformResult<Body, A, B, C>, Output...> {
  return detail::run_or_record(detail::math::transform_record_of<A, B, C>(body), exec, a, b, c,
                               into...);
}

template <detail::ViewOrValue A, detail::ViewOrValue B, detail::ViewOrValue C,
          detail::ViewOrValue D, detail::math::Callable Body, detail::OptionalInto... Output>
auto transform(const A& a, const B& b, const C& c, const D& d, const Body& body,
               const Output&... into)
    -> detail::VoidIfInto<detail::TransformResult<Body, A, B, C, D>, Output...> {
  return detail::run_or_record(detail::math::transform_record_of<A, B, C, D>(body), a, b, c, d,
                               into...);
}
template <class Exec, detail::ViewOrValue A, detail::ViewOrValue B, detail::ViewOrValue C,
          detail::ViewOrValue D, detail::math::Callable Body, detail::OptionalInto... Output,
          detail::IfExecutionSpace<Exec> = 0>
auto transform(const Exec& exec, const A& a, const B& b, const C& c, const D& d, const Body& body,
               const Output&... into)
    -> detail::VoidIfInto<detail::TransformResult<Body, A, B, C, D>, Output...> {
  return detail::run_or_record(detail::math::transform_record_of<A, B, C, D>(body), exec, a, b, c,
                               d, into...);
}

}  // namespace ostraka
