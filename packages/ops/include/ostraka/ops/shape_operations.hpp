/// @file
/// Operations that rearrange elements. Their order is row-major whatever the memory order, dims may
/// be negative, and every `P` passes through. Each has the forms `f([exec,] ... [, into(...)])`. On
/// Views they are collective over the mesh, and given a graph's value they record themselves. What
/// does not fit is a `ShardingError`.
#pragma once

#include <cstdint>
#include <ostraka/ops/detail/apply.hpp>

namespace ostraka {
namespace detail {

OperationPtr view_operation(const Shape& shape);
OperationPtr reshape_operation(const Shape& shape);
OperationPtr flatten_operation(int first, int last);
OperationPtr squeeze_operation();
OperationPtr squeeze_operation(const Shape& dims);
OperationPtr unsqueeze_operation(int dim);
OperationPtr expand_operation(const Shape& shape);
OperationPtr permute_operation(const Shape& dims);
OperationPtr transpose_operation(int first, int second);
OperationPtr repeat_operation(const Shape& counts);
OperationPtr slice_operation(int dim, std::int64_t start, std::int64_t stop, std::int64_t step);
OperationPtr concat_operation(int dim);
/// Without `keeps_terms`, it reduces a `P`.
OperationPtr clone_operation(bool keeps_terms);

}  // namespace detail

/// The same memory in another shape, of which one extent may be -1. Throws `ShardingError` where
/// that would take a copy or a move.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> view(const X& x, const Shape& shape, const Output&... into) {
  return detail::run_or_record(detail::view_operation(shape), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> view(const Exec& exec, const X& x, const Shape& shape,
                                  const Output&... into) {
  return detail::run_or_record(detail::view_operation(shape), exec, x, into...);
}

/// As `view`, but it copies, or makes one move, where it must.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> reshape(const X& x, const Shape& shape, const Output&... into) {
  return detail::run_or_record(detail::reshape_operation(shape), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> reshape(const Exec& exec, const X& x, const Shape& shape,
                                     const Output&... into) {
  return detail::run_or_record(detail::reshape_operation(shape), exec, x, into...);
}

/// The `reshape` that merges the dims from `first` to `last`, both included; by default, all.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> flatten(const X& x, int first, int last, const Output&... into) {
  return detail::run_or_record(detail::flatten_operation(first, last), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> flatten(const Exec& exec, const X& x, int first, int last,
                                     const Output&... into) {
  return detail::run_or_record(detail::flatten_operation(first, last), exec, x, into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> flatten(const X& x, int first, const Output&... into) {
  return detail::run_or_record(detail::flatten_operation(first, -1), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> flatten(const Exec& exec, const X& x, int first,
                                     const Output&... into) {
  return detail::run_or_record(detail::flatten_operation(first, -1), exec, x, into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> flatten(const X& x, const Output&... into) {
  return detail::run_or_record(detail::flatten_operation(0, -1), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> flatten(const Exec& exec, const X& x, const Output&... into) {
  return detail::run_or_record(detail::flatten_operation(0, -1), exec, x, into...);
}

/// The `reshape` that drops the dims of extent 1: all, or those among the given ones.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> squeeze(const X& x, const Output&... into) {
  return detail::run_or_record(detail::squeeze_operation(), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> squeeze(const Exec& exec, const X& x, const Output&... into) {
  return detail::run_or_record(detail::squeeze_operation(), exec, x, into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> squeeze(const X& x, const Shape& dims, const Output&... into) {
  return detail::run_or_record(detail::squeeze_operation(dims), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> squeeze(const Exec& exec, const X& x, const Shape& dims,
                                     const Output&... into) {
  return detail::run_or_record(detail::squeeze_operation(dims), exec, x, into...);
}
template <detail::ViewOrValue X, detail::Integral Dim, detail::OptionalInto... Output>
detail::Result<X, Output...> squeeze(const X& x, Dim dim, const Output&... into) {
  return detail::run_or_record(detail::squeeze_operation({dim}), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::Integral Dim,
          detail::OptionalInto... Output>
detail::Result<X, Output...> squeeze(const Exec& exec, const X& x, Dim dim, const Output&... into) {
  return detail::run_or_record(detail::squeeze_operation({dim}), exec, x, into...);
}

/// The same memory with a new dim of extent 1, which is the result's `dim`.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> unsqueeze(const X& x, int dim, const Output&... into) {
  return detail::run_or_record(detail::unsqueeze_operation(dim), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> unsqueeze(const Exec& exec, const X& x, int dim,
                                       const Output&... into) {
  return detail::run_or_record(detail::unsqueeze_operation(dim), exec, x, into...);
}

/// Broadcasts dims of extent 1, and new leading ones, without a copy. An extent of -1 stays as it
/// is. A result whose elements share memory is read-only.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> expand(const X& x, const Shape& shape, const Output&... into) {
  return detail::run_or_record(detail::expand_operation(shape), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> expand(const Exec& exec, const X& x, const Shape& shape,
                                    const Output&... into) {
  return detail::run_or_record(detail::expand_operation(shape), exec, x, into...);
}

/// The same memory, with `dims[d]` as its dim d.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> permute(const X& x, const Shape& dims, const Output&... into) {
  return detail::run_or_record(detail::permute_operation(dims), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> permute(const Exec& exec, const X& x, const Shape& dims,
                                     const Output&... into) {
  return detail::run_or_record(detail::permute_operation(dims), exec, x, into...);
}

/// The same memory with two dims swapped.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> transpose(const X& x, int first, int second, const Output&... into) {
  return detail::run_or_record(detail::transpose_operation(first, second), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> transpose(const Exec& exec, const X& x, int first, int second,
                                       const Output&... into) {
  return detail::run_or_record(detail::transpose_operation(first, second), exec, x, into...);
}

/// A new tensor with the same elements and sharding.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> clone(const X& x, const Output&... into) {
  return detail::run_or_record(detail::clone_operation(true), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> clone(const Exec& exec, const X& x, const Output&... into) {
  return detail::run_or_record(detail::clone_operation(true), exec, x, into...);
}

/// A new tensor with `counts[d]` copies along each dim. Extra counts add leading dims.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> repeat(const X& x, const Shape& counts, const Output&... into) {
  return detail::run_or_record(detail::repeat_operation(counts), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> repeat(const Exec& exec, const X& x, const Shape& counts,
                                    const Output&... into) {
  return detail::run_or_record(detail::repeat_operation(counts), exec, x, into...);
}

/// The same memory, as Python's `start:stop:step` along one dim, with a positive step. Where no
/// placement can say who holds the slice, which takes `SS` or `BC`, it is a read-only copy.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> slice(const X& x, int dim, std::int64_t start, std::int64_t stop,
                                   std::int64_t step, const Output&... into) {
  return detail::run_or_record(detail::slice_operation(dim, start, stop, step), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> slice(const Exec& exec, const X& x, int dim, std::int64_t start,
                                   std::int64_t stop, std::int64_t step, const Output&... into) {
  return detail::run_or_record(detail::slice_operation(dim, start, stop, step), exec, x, into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> slice(const X& x, int dim, std::int64_t start, std::int64_t stop,
                                   const Output&... into) {
  return detail::run_or_record(detail::slice_operation(dim, start, stop, 1), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> slice(const Exec& exec, const X& x, int dim, std::int64_t start,
                                   std::int64_t stop, const Output&... into) {
  return detail::run_or_record(detail::slice_operation(dim, start, stop, 1), exec, x, into...);
}

/// A new tensor with the parts one after another along `dim`, by default 0.
template <detail::OptionalInto... Output>
detail::Result<Output...> concat(const Fields& parts, int dim, const Output&... into) {
  return detail::run_or_record(detail::concat_operation(dim), parts, into...);
}
template <detail::ExecutionSpace Exec, detail::OptionalInto... Output>
detail::Result<Output...> concat(const Exec& exec, const Fields& parts, int dim,
                                 const Output&... into) {
  return detail::run_or_record(detail::concat_operation(dim), exec, parts, into...);
}
template <detail::OptionalInto... Output>
detail::Result<Output...> concat(const Fields& parts, const Output&... into) {
  return detail::run_or_record(detail::concat_operation(0), parts, into...);
}
template <detail::ExecutionSpace Exec, detail::OptionalInto... Output>
detail::Result<Output...> concat(const Exec& exec, const Fields& parts, const Output&... into) {
  return detail::run_or_record(detail::concat_operation(0), exec, parts, into...);
}
Value concat(const std::vector<Value>& parts, int dim = 0);

}  // namespace ostraka
