// Operations that rearrange elements. Their order is row-major whatever the memory order, dims may
// be negative, and every `P` passes through. Each also has the form `f([exec,] ... [, into(...)])`.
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

}  // namespace detail

#define OSTRAKA_DETAIL_SHAPE_OPERATION(name, parameters, ...)                              \
  OSTRAKA_DETAIL_OPERATION(name, (detail::ViewOrValue X), (detail::Result<X>), parameters, \
                           detail::name##_operation(__VA_ARGS__), x)

/// The same memory in another shape, of which one extent may be -1. Throws `ShardingError` where
/// that would take a copy or a move.
OSTRAKA_DETAIL_SHAPE_OPERATION(view, (const X& x, const Shape& shape), shape)

/// As `view`, but it copies, or makes one move, where it must.
OSTRAKA_DETAIL_SHAPE_OPERATION(reshape, (const X& x, const Shape& shape), shape)

/// The `reshape` that merges the dims from `first` to `last`, both included; by default, all.
OSTRAKA_DETAIL_SHAPE_OPERATION(flatten, (const X& x, int first, int last), first, last)
OSTRAKA_DETAIL_SHAPE_OPERATION(flatten, (const X& x, int first), first, -1)
OSTRAKA_DETAIL_SHAPE_OPERATION(flatten, (const X& x), 0, -1)

/// The `reshape` that drops the dims of extent 1: all, or those among the given ones.
OSTRAKA_DETAIL_SHAPE_OPERATION(squeeze, (const X& x), )
OSTRAKA_DETAIL_SHAPE_OPERATION(squeeze, (const X& x, const Shape& dims), dims)
OSTRAKA_DETAIL_OPERATION(squeeze, (detail::ViewOrValue X, detail::Integral Dim),
                         (detail::Result<X>), (const X& x, Dim dim),
                         detail::squeeze_operation({dim}), x)

/// The same memory with a new dim of extent 1, which is the result's `dim`.
OSTRAKA_DETAIL_SHAPE_OPERATION(unsqueeze, (const X& x, int dim), dim)

/// Broadcasts dims of extent 1, and new leading ones, without a copy. An extent of -1 stays as it
/// is. A result whose elements share memory is read-only.
OSTRAKA_DETAIL_SHAPE_OPERATION(expand, (const X& x, const Shape& shape), shape)

/// The same memory, with `dims[d]` as its dim d.
OSTRAKA_DETAIL_SHAPE_OPERATION(permute, (const X& x, const Shape& dims), dims)

/// The same memory with two dims swapped.
OSTRAKA_DETAIL_SHAPE_OPERATION(transpose, (const X& x, int first, int second), first, second)

/// A new tensor with `counts[d]` copies along each dim. Extra counts add leading dims.
OSTRAKA_DETAIL_SHAPE_OPERATION(repeat, (const X& x, const Shape& counts), counts)

/// The same memory, as Python's `start:stop:step` along one dim, with a positive step. Where no
/// placement can say who holds the slice, which takes `SS` or `BC`, it is a read-only copy.
OSTRAKA_DETAIL_SHAPE_OPERATION(slice,
                               (const X& x, int dim, std::int64_t start, std::int64_t stop,
                                std::int64_t step),
                               dim, start, stop, step)
OSTRAKA_DETAIL_SHAPE_OPERATION(slice, (const X& x, int dim, std::int64_t start, std::int64_t stop),
                               dim, start, stop, 1)

#undef OSTRAKA_DETAIL_SHAPE_OPERATION

/// A new tensor with the parts one after another along `dim`, by default 0.
OSTRAKA_DETAIL_OPERATION(concat, (class = void), (AnyShardedView), (const Fields& parts, int dim),
                         detail::concat_operation(dim), parts)
OSTRAKA_DETAIL_OPERATION(concat, (class = void), (AnyShardedView), (const Fields& parts),
                         detail::concat_operation(0), parts)
Value concat(const std::vector<Value>& parts, int dim = 0);

}  // namespace ostraka
