/// @file
/// Reductions, with PyTorch's names.
///
/// Each has the forms `name([exec,] a [, dims [, keepdim]] [, into(c, alpha, beta)])`, is
/// collective over the operand's mesh, and records itself when given a graph's value. `dims` is one
/// dim or a list, and they may be negative. Without it all dims are reduced; an empty list reduces
/// none. Over a cut dim, `sum`, `mean`, `prod`, `max` and `min` send nothing: the result is `P`
/// along the axes that cut it. What does not fit is a `ShardingError`. `detail/signatures.hpp`
/// explains the result types.
#pragma once

#include <ostraka/ops/detail/math_records.hpp>

namespace ostraka {

/// The sum of the elements.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::TotalResult<A, Output...> sum(const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::sum, nullptr, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::TotalResult<A, Output...> sum(const Exec& exec, const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::sum, nullptr, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> sum(const A& a, const detail::math::Dims& dims,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::sum, &dims, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> sum(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::sum, &dims, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> sum(const A& a, const detail::math::Dims& dims, bool keepdim,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::sum, &dims, keepdim, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> sum(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                 bool keepdim, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::sum, &dims, keepdim, exec, a, into...);
}

/// Their sum over their number.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::TotalResult<A, Output...> mean(const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::mean, nullptr, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::TotalResult<A, Output...> mean(const Exec& exec, const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::mean, nullptr, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> mean(const A& a, const detail::math::Dims& dims,
                                  const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::mean, &dims, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> mean(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                  const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::mean, &dims, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> mean(const A& a, const detail::math::Dims& dims, bool keepdim,
                                  const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::mean, &dims, keepdim, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> mean(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                  bool keepdim, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::mean, &dims, keepdim, exec, a, into...);
}

/// Their product.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::TotalResult<A, Output...> prod(const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::prod, nullptr, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::TotalResult<A, Output...> prod(const Exec& exec, const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::prod, nullptr, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> prod(const A& a, const detail::math::Dims& dims,
                                  const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::prod, &dims, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> prod(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                  const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::prod, &dims, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> prod(const A& a, const detail::math::Dims& dims, bool keepdim,
                                  const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::prod, &dims, keepdim, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> prod(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                  bool keepdim, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::prod, &dims, keepdim, exec, a, into...);
}

/// The values alone, as PyTorch's `amax`. NaN if any is.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::TotalResult<A, Output...> max(const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::max, nullptr, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::TotalResult<A, Output...> max(const Exec& exec, const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::max, nullptr, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> max(const A& a, const detail::math::Dims& dims,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::max, &dims, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> max(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::max, &dims, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> max(const A& a, const detail::math::Dims& dims, bool keepdim,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::max, &dims, keepdim, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> max(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                 bool keepdim, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::max, &dims, keepdim, exec, a, into...);
}

/// The values alone, as PyTorch's `amin`. NaN if any is.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::TotalResult<A, Output...> min(const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::min, nullptr, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::TotalResult<A, Output...> min(const Exec& exec, const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::min, nullptr, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> min(const A& a, const detail::math::Dims& dims,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::min, &dims, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> min(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::min, &dims, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> min(const A& a, const detail::math::Dims& dims, bool keepdim,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::min, &dims, keepdim, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> min(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                 bool keepdim, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::min, &dims, keepdim, exec, a, into...);
}

/// The global index of the first NaN, or else of the first extreme; over several dims, row-major.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::IndexResult<A, Output...> argmax(const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmax, nullptr, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::IndexResult<A, Output...> argmax(const Exec& exec, const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmax, nullptr, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> argmax(const A& a, const detail::math::Dims& dims,
                                    const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmax, &dims, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> argmax(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                    const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmax, &dims, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> argmax(const A& a, const detail::math::Dims& dims, bool keepdim,
                                    const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmax, &dims, keepdim, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> argmax(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                    bool keepdim, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmax, &dims, keepdim, exec, a, into...);
}

/// As `argmax`, for the smallest element.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::IndexResult<A, Output...> argmin(const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmin, nullptr, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::IndexResult<A, Output...> argmin(const Exec& exec, const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmin, nullptr, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> argmin(const A& a, const detail::math::Dims& dims,
                                    const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmin, &dims, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> argmin(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                    const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmin, &dims, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> argmin(const A& a, const detail::math::Dims& dims, bool keepdim,
                                    const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmin, &dims, keepdim, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> argmin(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                    bool keepdim, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::argmin, &dims, keepdim, exec, a, into...);
}

/// The root of the sum of squared magnitudes. It overflows only if the result does.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::NormResult<A, Output...> norm(const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::norm, nullptr, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::NormResult<A, Output...> norm(const Exec& exec, const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::norm, nullptr, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> norm(const A& a, const detail::math::Dims& dims,
                                  const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::norm, &dims, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> norm(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                  const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::norm, &dims, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> norm(const A& a, const detail::math::Dims& dims, bool keepdim,
                                  const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::norm, &dims, keepdim, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> norm(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                  bool keepdim, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::norm, &dims, keepdim, exec, a, into...);
}

/// The sum of squared distances from the mean, over their number less `correction`, by default 1.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::NormResult<A, Output...> var(const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::var, nullptr, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::NormResult<A, Output...> var(const Exec& exec, const A& a, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::var, nullptr, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> var(const A& a, const detail::math::Dims& dims,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::var, &dims, false, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> var(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::var, &dims, false, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> var(const A& a, const detail::math::Dims& dims, bool keepdim,
                                 const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::var, &dims, keepdim, a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> var(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                 bool keepdim, const Output&... into) {
  return detail::call_reduction(detail::math::Reduction::var, &dims, keepdim, exec, a, into...);
}
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> var(const A& a, const detail::math::Dims& dims, bool keepdim,
                                 double correction, const Output&... into) {
  return detail::run_or_record(
      detail::math::reduction_record(detail::math::Reduction::var, &dims, keepdim, correction), a,
      into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::Result<A, Output...> var(const Exec& exec, const A& a, const detail::math::Dims& dims,
                                 bool keepdim, double correction, const Output&... into) {
  return detail::run_or_record(
      detail::math::reduction_record(detail::math::Reduction::var, &dims, keepdim, correction),
      exec, a, into...);
}

/// The sum of the products of two tensors of one shape. Neither is conjugated.
template <detail::ViewOrValue A, detail::ViewOrValue B, detail::OptionalInto... Output>
detail::TotalResult<A, B, Output...> dot(const A& a, const B& b, const Output&... into) {
  return detail::run_or_record(detail::math::dot_record(), a, b, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::ViewOrValue B,
          detail::OptionalInto... Output>
detail::TotalResult<A, B, Output...> dot(const Exec& exec, const A& a, const B& b,
                                         const Output&... into) {
  return detail::run_or_record(detail::math::dot_record(), exec, a, b, into...);
}

/// Along a cut dim, the ranks exchange two numbers a row, and the result keeps the cut.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::ElementwiseResult<A, Output...> softmax(const A& a, detail::Integer dim,
                                                const Output&... into) {
  return detail::run_or_record(detail::math::softmax_record(dim.value, false), a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::ElementwiseResult<A, Output...> softmax(const Exec& exec, const A& a, detail::Integer dim,
                                                const Output&... into) {
  return detail::run_or_record(detail::math::softmax_record(dim.value, false), exec, a, into...);
}

/// The logarithm of `softmax`.
template <detail::ViewOrValue A, detail::OptionalInto... Output>
detail::ElementwiseResult<A, Output...> log_softmax(const A& a, detail::Integer dim,
                                                    const Output&... into) {
  return detail::run_or_record(detail::math::softmax_record(dim.value, true), a, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue A, detail::OptionalInto... Output>
detail::ElementwiseResult<A, Output...> log_softmax(const Exec& exec, const A& a,
                                                    detail::Integer dim, const Output&... into) {
  return detail::run_or_record(detail::math::softmax_record(dim.value, true), exec, a, into...);
}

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
