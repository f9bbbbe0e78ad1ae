/// @file
/// Operations that go by index, with PyTorch's names, on any sharding.
///
/// Most have the forms `name([exec,] ... [, into(c, alpha, beta)])`. All are collective over the
/// operands' mesh, and record themselves when given a graph's values. Indices are `int32_t` or
/// `int64_t`, and one that is out of range is a `ShardingError` on every rank of the mesh. So is
/// whatever else does not fit.
#pragma once

#include <optional>
#include <ostraka/ops/detail/signatures.hpp>
#include <ostraka/ops/shape_operations.hpp>

namespace ostraka {

/// What `topk` returns.
template <class Tensor>
struct TopK {
  Tensor values;   ///< The chosen elements, in order.
  Tensor indices;  ///< Their global indices along the dim.
};

namespace detail {

/// An argument that is the size of each part, or a braced list, vector, array or span of sizes.
struct SplitSizes {
  template <Integral T>
  SplitSizes(T size) : each(size) {}
  SplitSizes(std::initializer_list<Integer> sizes) : listed(Shape(sizes).values()) {}
  template <IntegerList List>
  SplitSizes(const List& sizes) : listed(Shape(sizes).values()) {}

  std::optional<std::int64_t> each;
  std::vector<std::int64_t> listed;
};

OperationPtr index_select_operation(int dim);
OperationPtr index_add_operation(int dim);
OperationPtr take_along_dim_operation(int dim);
OperationPtr cumsum_operation(int dim);
OperationPtr tril_operation(std::int64_t diagonal);
Composite roll_composite(std::int64_t shift, int dim);
Composite pad_composite(const Shape& pads, std::string_view mode, const Multiplier& value);
Composite stack_composite(int dim);
TopK<AnyShardedView> run_topk(const Execution& exec, const AnyShardedView& x, std::int64_t k,
                              int dim, bool largest);
void fill_with_positions(const Execution& exec, const AnyShardedView& view);
std::vector<std::int64_t> split_bounds(std::int64_t extent, const SplitSizes& sizes,
                                       bool knows_extent);

template <class X, class... Exec>
std::vector<Result<X>> split_by_slices(const X& x, const SplitSizes& sizes, int dim,
                                       const Exec&... exec) {
  bool knows_extent = true;
  if constexpr (Sharded<X>) knows_extent = tensor_of(x).shape_known;
  const std::vector<std::int64_t> bounds = split_bounds(x.extent(dim), sizes, knows_extent);
  std::vector<Result<X>> parts;
  for (std::size_t k = 1; k < bounds.size(); ++k)
    parts.push_back(slice(exec..., x, dim, bounds[k - 1], bounds[k]));
  return parts;
}

}  // namespace detail

/// The rows of `x` along `dim` that the index names. The index's dims, of which there may be
/// several, take the place of `dim`. Only those rows travel.
template <detail::ViewOrValue X, detail::ViewOrValue Index, detail::OptionalInto... Output>
detail::Result<X, Index, Output...> index_select(const X& x, int dim, const Index& index,
                                                 const Output&... into) {
  return detail::run_or_record(detail::index_select_operation(dim), x, index, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::ViewOrValue Index,
          detail::OptionalInto... Output>
detail::Result<X, Index, Output...> index_select(const Exec& exec, const X& x, int dim,
                                                 const Index& index, const Output&... into) {
  return detail::run_or_record(detail::index_select_operation(dim), exec, x, index, into...);
}

/// `x`, with each row of `source` added to the one that its index names, in a fixed order. `source`
/// has the shape that `index_select` gives.
template <detail::ViewOrValue X, detail::ViewOrValue Index, detail::ViewOrValue Source,
          detail::OptionalInto... Output>
detail::Result<X, Index, Source, Output...> index_add(const X& x, int dim, const Index& index,
                                                      const Source& source, const Output&... into) {
  return detail::run_or_record(detail::index_add_operation(dim), x, index, source, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::ViewOrValue Index,
          detail::ViewOrValue Source, detail::OptionalInto... Output>
detail::Result<X, Index, Source, Output...> index_add(const Exec& exec, const X& x, int dim,
                                                      const Index& index, const Source& source,
                                                      const Output&... into) {
  return detail::run_or_record(detail::index_add_operation(dim), exec, x, index, source, into...);
}

/// For each element of `index`, the one of `x` that has it as its index along `dim`. The other dims
/// broadcast, and a negative index counts from the end.
template <detail::ViewOrValue X, detail::ViewOrValue Index, detail::OptionalInto... Output>
detail::Result<X, Index, Output...> take_along_dim(const X& x, const Index& index, int dim,
                                                   const Output&... into) {
  return detail::run_or_record(detail::take_along_dim_operation(dim), x, index, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::ViewOrValue Index,
          detail::OptionalInto... Output>
detail::Result<X, Index, Output...> take_along_dim(const Exec& exec, const X& x, const Index& index,
                                                   int dim, const Output&... into) {
  return detail::run_or_record(detail::take_along_dim_operation(dim), exec, x, index, into...);
}

/// Running sums along a dim, kept in `double` or `int64_t` and rounded once.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Output...> cumsum(const X& x, int dim, const Output&... into) {
  return detail::run_or_record(detail::cumsum_operation(dim), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Output...> cumsum(const Exec& exec, const X& x, int dim,
                                               const Output&... into) {
  return detail::run_or_record(detail::cumsum_operation(dim), exec, x, into...);
}

/// A new tensor with each element `shift` places further along a dim, around its end.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> roll(const X& x, std::int64_t shift, int dim, const Output&... into) {
  return detail::run_or_record(detail::roll_composite(shift, dim), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> roll(const Exec& exec, const X& x, std::int64_t shift, int dim,
                                  const Output&... into) {
  return detail::run_or_record(detail::roll_composite(shift, dim), exec, x, into...);
}

/// A new tensor with borders. `pads` has a width before and after the last dim, then for the one
/// before it, and so on; a negative one crops. The mode is "constant", which is the default and
/// fills in `value` or 0, or else "reflect", "replicate" or "circular".
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> pad(const X& x, const Shape& pads, std::string_view mode,
                                 const detail::Multiplier& value, const Output&... into) {
  return detail::run_or_record(detail::pad_composite(pads, mode, value), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> pad(const Exec& exec, const X& x, const Shape& pads,
                                 std::string_view mode, const detail::Multiplier& value,
                                 const Output&... into) {
  return detail::run_or_record(detail::pad_composite(pads, mode, value), exec, x, into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> pad(const X& x, const Shape& pads, std::string_view mode,
                                 const Output&... into) {
  return detail::run_or_record(detail::pad_composite(pads, mode, 0), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> pad(const Exec& exec, const X& x, const Shape& pads,
                                 std::string_view mode, const Output&... into) {
  return detail::run_or_record(detail::pad_composite(pads, mode, 0), exec, x, into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> pad(const X& x, const Shape& pads, const Output&... into) {
  return detail::run_or_record(detail::pad_composite(pads, "constant", 0), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> pad(const Exec& exec, const X& x, const Shape& pads,
                                 const Output&... into) {
  return detail::run_or_record(detail::pad_composite(pads, "constant", 0), exec, x, into...);
}

/// Zero where the last index is more than `diagonal`, by default 0, above the one before it.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Output...> tril(const X& x, std::int64_t diagonal,
                                             const Output&... into) {
  return detail::run_or_record(detail::tril_operation(diagonal), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Output...> tril(const Exec& exec, const X& x, std::int64_t diagonal,
                                             const Output&... into) {
  return detail::run_or_record(detail::tril_operation(diagonal), exec, x, into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Output...> tril(const X& x, const Output&... into) {
  return detail::run_or_record(detail::tril_operation(0), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Output...> tril(const Exec& exec, const X& x, const Output&... into) {
  return detail::run_or_record(detail::tril_operation(0), exec, x, into...);
}

/// A new tensor with the parts, which have one shape, along a new `dim`, by default 0.
template <detail::OptionalInto... Output>
detail::Result<Output...> stack(const Fields& parts, int dim, const Output&... into) {
  return detail::run_or_record(detail::stack_composite(dim), parts, into...);
}
template <detail::ExecutionSpace Exec, detail::OptionalInto... Output>
detail::Result<Output...> stack(const Exec& exec, const Fields& parts, int dim,
                                const Output&... into) {
  return detail::run_or_record(detail::stack_composite(dim), exec, parts, into...);
}
template <detail::OptionalInto... Output>
detail::Result<Output...> stack(const Fields& parts, const Output&... into) {
  return detail::run_or_record(detail::stack_composite(0), parts, into...);
}
template <detail::ExecutionSpace Exec, detail::OptionalInto... Output>
detail::Result<Output...> stack(const Exec& exec, const Fields& parts, const Output&... into) {
  return detail::run_or_record(detail::stack_composite(0), exec, parts, into...);
}
Value stack(const std::vector<Value>& parts, int dim = 0);

/// Slices of the same memory: of one size, but for the last, or of the listed sizes.
template <detail::ViewOrValue X>
std::vector<detail::Result<X>> split(const X& x, const detail::SplitSizes& sizes, int dim = 0) {
  return detail::split_by_slices(x, sizes, dim);
}
template <detail::ExecutionSpace Exec>
std::vector<AnyShardedView> split(const Exec& exec, const AnyShardedView& x,
                                  const detail::SplitSizes& sizes, int dim = 0) {
  return detail::split_by_slices(x, sizes, dim, exec);
}

/// The k largest or smallest elements along a dim, in order, and their global indices as `int64_t`.
/// NaN is above all numbers, and of equal ones the first comes first.
template <detail::ExecutionSpace Exec>
TopK<AnyShardedView> topk(const Exec& exec, const AnyShardedView& x, std::int64_t k, int dim = -1,
                          bool largest = true) {
  return detail::run_topk(exec, x, k, dim, largest);
}
TopK<AnyShardedView> topk(const AnyShardedView& x, std::int64_t k, int dim = -1,
                          bool largest = true);
TopK<Value> topk(const Value& x, std::int64_t k, int dim = -1, bool largest = true);

/// The numbers from 0 to n - 1, in the default memory space. Local. A graph has `Graph::arange`.
template <class T, detail::ExecutionSpace Exec>
ShardedView<T*> arange(const Exec& exec, const Mesh& mesh, std::int64_t n,
                       const PlacementSpec& placements) {
  const ShardedView<T*> numbers("arange", mesh, {n}, placements);
  detail::fill_with_positions(exec, numbers);
  return numbers;
}
template <class T>
ShardedView<T*> arange(const Mesh& mesh, std::int64_t n, const PlacementSpec& placements) {
  const ShardedView<T*> numbers("arange", mesh, {n}, placements);
  detail::fill_with_positions({}, numbers);
  return numbers;
}

}  // namespace ostraka
