#pragma once

#include <ostraka/ops/detail/transform_loop.hpp>

#define OSTRAKA_DETAIL_TRANSFORM(template_parameters, types, parameters, ...)            \
  OSTRAKA_DETAIL_OPERATION(                                                              \
      transform, (OSTRAKA_DETAIL_LIST template_parameters, detail::math::Callable Body), \
      (typename detail::math::Transformed<Body, OSTRAKA_DETAIL_LIST types>::type),       \
      (OSTRAKA_DETAIL_LIST parameters, const Body& body),                                \
      detail::math::transform_record_of<OSTRAKA_DETAIL_LIST types>(body), __VA_ARGS__)

namespace ostraka {

/// `transform([exec,] a, b, ..., KOKKOS_LAMBDA(double x, int y, ...) { return ...; } [, into(c)])`
/// applies a function to the elements of one to four tensors, which broadcast and may differ in
/// type. Any `P` is reduced first. Collective over their mesh.
///
/// The result holds what the function returns. For an `AnyShardedView` or a graph's value, the
/// function's parameters must name the elements' exact types. It has no gradient.
OSTRAKA_DETAIL_TRANSFORM((detail::ViewOrValue A), (A), (const A& a), a)
OSTRAKA_DETAIL_TRANSFORM((detail::ViewOrValue A, detail::ViewOrValue B), (A, B),
                         (const A& a, const B& b), a, b)
OSTRAKA_DETAIL_TRANSFORM((detail::ViewOrValue A, detail::ViewOrValue B, detail::ViewOrValue C),
                         (A, B, C), (const A& a, const B& b, const C& c), a, b, c)
OSTRAKA_DETAIL_TRANSFORM((detail::ViewOrValue A, detail::ViewOrValue B, detail::ViewOrValue C,
                          detail::ViewOrValue D),
                         (A, B, C, D), (const A& a, const B& b, const C& c, const D& d), a, b, c, d)

}  // namespace ostraka

#undef OSTRAKA_DETAIL_TRANSFORM
