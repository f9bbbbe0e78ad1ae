// Reductions, with PyTorch's names.
//
// Each has the forms `name([exec,] a [, dims [, keepdim]] [, into(c, alpha, beta)])`, is collective
// over the operand's mesh, and records itself when given a graph's value. `dims` is one dim or a
// list, and they may be negative. Without it all dims are reduced; an empty list reduces none.
#pragma once

#include <ostraka/ops/detail/math_records.hpp>

#define OSTRAKA_DETAIL_REDUCTION(name, Element)                                                  \
  OSTRAKA_DETAIL_OPERATION(name, (detail::ViewOrValue A), (detail::math::Total<Element, A>),     \
                           (const A& a),                                                         \
                           detail::math::reduction_record(detail::math::Reduction::name), a)     \
  OSTRAKA_DETAIL_OPERATION(name, (detail::ViewOrValue A), (detail::Result<A>),                   \
                           (const A& a, const detail::math::Dims& dims),                         \
                           detail::math::reduction_record(detail::math::Reduction::name, &dims), \
                           a)                                                                    \
  OSTRAKA_DETAIL_OPERATION(                                                                      \
      name, (detail::ViewOrValue A), (detail::Result<A>),                                        \
      (const A& a, const detail::math::Dims& dims, bool keepdim),                                \
      detail::math::reduction_record(detail::math::Reduction::name, &dims, keepdim), a)

namespace ostraka {

// Over a cut dim these five send nothing: the result is `P` along the axes that cut it.
OSTRAKA_DETAIL_REDUCTION(sum, detail::math::ElementOf<A>)
OSTRAKA_DETAIL_REDUCTION(mean, detail::math::ElementOf<A>)
OSTRAKA_DETAIL_REDUCTION(prod, detail::math::ElementOf<A>)
/// The values alone, as PyTorch's `amax`. NaN if any is.
OSTRAKA_DETAIL_REDUCTION(max, detail::math::ElementOf<A>)
OSTRAKA_DETAIL_REDUCTION(min, detail::math::ElementOf<A>)

/// The global index of the first NaN, or else of the first extreme; over several dims, row-major.
OSTRAKA_DETAIL_REDUCTION(argmax, std::int64_t)
OSTRAKA_DETAIL_REDUCTION(argmin, std::int64_t)

/// The root of the sum of squared magnitudes. It overflows only if the result does.
OSTRAKA_DETAIL_REDUCTION(norm, detail::math::RealElementOf<A>)

/// The sum of the products of two tensors of one shape. Neither is conjugated.
OSTRAKA_DETAIL_OPERATION(dot, (detail::ViewOrValue A, detail::ViewOrValue B),
                         (detail::math::Total<detail::math::ElementOf<A>, A, B>),
                         (const A& a, const B& b), detail::math::dot_record(), a, b)

/// Along a cut dim, the ranks exchange two numbers a row, and the result keeps the cut.
OSTRAKA_DETAIL_OPERATION(softmax, (detail::ViewOrValue A),
                         (detail::math::Mapped<detail::math::ElementOf<A>, A>),
                         (const A& a, detail::Integer dim),
                         detail::math::softmax_record(dim.value, false), a)
OSTRAKA_DETAIL_OPERATION(log_softmax, (detail::ViewOrValue A),
                         (detail::math::Mapped<detail::math::ElementOf<A>, A>),
                         (const A& a, detail::Integer dim),
                         detail::math::softmax_record(dim.value, true), a)

/// Whether `|a - b| <= atol + rtol * |b|` everywhere, with broadcasting. NaN is close to nothing.
/// All ranks of the mesh get the same answer, and those outside it get true.
template <detail::ExecutionSpace Exec>
bool allclose(const Exec& exec, const AnyShardedView& a, const AnyShardedView& b,
              double rtol = 1e-5, double atol = 1e-8) {
  return detail::math::all_close(exec, a, b, rtol, atol);
}
bool allclose(const AnyShardedView& a, const AnyShardedView& b, double rtol = 1e-5,
              double atol = 1e-8);

}  // namespace ostraka

#undef OSTRAKA_DETAIL_REDUCTION
