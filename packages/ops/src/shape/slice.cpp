#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>

#include "carry.hpp"
#include "shape_operation.hpp"

namespace ostraka::detail {
namespace shapes {
namespace {

/// Finds a slice, which carries over, in the pieces of a tensor.
class Slicer {
 public:
  Slicer(Sharding whole, int dim, const Progression& slice)
      : whole_(std::move(whole)), dim_(dim), slice_(slice) {}

  Piece of(const Piece& whole, int rank) const {
    if (slice_.count == whole_.global_shape()[dim_]) return whole;
    if (rank >= 0 && rank != rank_) local_ = local_slice(whole_, rank_ = rank, dim_, slice_);
    Piece piece = whole;
    piece.padded_view.reset();
    piece.extents[dim_] = rank >= 0 ? local_.count : 0;
    if (piece.elements() > 0) piece.data += local_.first * piece.strides[dim_] * piece.type.bytes;
    piece.strides[dim_] *= slice_.step;
    if (piece.extents[dim_] > 1) piece.strides[dim_] = whole.strides[dim_] * local_.step;

    piece.strided = !is_dense(whole) || slice_.step > 1;
    for (int level = 0; whole.order[level] != dim_; ++level) {
      if (whole_.global_shape()[whole.order[level]] > 1) piece.strided = true;
    }
    if (piece.strided) {
      piece.adjacency = adjacency_in(whole);
    } else {
      piece.strides = dense_strides(piece.order, piece.extents);
    }
    return piece;
  }

 private:
  std::optional<Adjacency> adjacency_in(const Piece& whole) const {
    std::optional<Adjacency> adjacency = adjacency_of(whole, whole_.global_shape());
    if (!adjacency || adjacency->is_broadcast(dim_)) return adjacency;
    if (slice_.step > 1) adjacency->part_from_faster(dim_);
    const bool spans_dim = state_of(whole_).cuts[dim_].empty() &&
                           slice_.count * slice_.step == whole_.global_shape()[dim_];
    if (!spans_dim) adjacency->part_from_slower(dim_);
    return adjacency;
  }

  Sharding whole_;
  int dim_;
  Progression slice_;
  mutable int rank_ = -1;  ///< Whose `local_` is.
  mutable Progression local_;
};

/// The sharding, with plain cuts of the dim if the slice does not carry over, and the slice's.
std::pair<Sharding, Sharding> sliceable(const Sharding& whole, int dim, const Progression& slice) {
  if (const auto part = carry_slice(whole, dim, slice)) return {whole, *part};
  const Sharding plain(whole.mesh_shape(), whole.global_shape(),
                       with_plain_cuts(whole.placements(), dim));
  return {plain, carry_slice(plain, dim, slice).value()};
}

class SliceKernel final : public AliasKernel {
 public:
  SliceKernel(Slicer slicer, Space space) : AliasKernel(space), slicer_(std::move(slicer)) {}

  std::optional<Piece> alias(const Piece& input, int rank) const override {
    return slicer_.of(input, rank);
  }
  void reserve(const PieceCall& call) override { alias(call.input(0), call.result.mesh().rank()); }

 private:
  Slicer slicer_;
};

class UnsliceKernel final : public PieceKernel {
 public:
  UnsliceKernel(Slicer slicer, Space space) : slicer_(std::move(slicer)), copier_(space) {}

  void run(const Execution& exec, const PieceCall& call) override {
    copier_.fill_with_identity(exec, tensor_of(call.result).piece, ReduceOp::sum);
    copier_.copy(exec, target(call), call.input(0));
  }
  void reserve(const PieceCall& call) override { target(call); }

 private:
  Piece target(const PieceCall& call) const {
    return slicer_.of(tensor_of(call.result).piece, call.result.mesh().rank());
  }

  Slicer slicer_;
  Copier copier_;
};

/// The gradient of a slice: zeros around its first input. The second is the tensor that was sliced,
/// and is not read; the result takes its cuts of the dim, so that nothing moves.
class Unslice final : public ShapeOperation {
 public:
  Unslice(int dim, const Progression& slice)
      : ShapeOperation(call_name("unslice", {dim, slice.first, slice.step, slice.count})),
        dim_(dim),
        slice_(slice) {}

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    DimRule rule = same_dims(shapes[1], 2);
    rule.coupled = std::uint64_t{1} << dim_;
    return rule;
  }

  Shardings shardings(const Signature& signature) const override {
    const std::vector<Placement>& given = signature.inputs[0].placements();
    const Sharding& whole = signature.inputs[1];
    std::vector<Placement> placements = given;
    bool takes_cuts = true;
    for (std::size_t axis = 0; axis < given.size(); ++axis) {
      const bool is_cut = cuts_dim(given[axis], dim_);
      if (cuts_dim(whole.placements()[axis], dim_)) {
        takes_cuts = takes_cuts && (is_cut || given[axis].is_replicate());
        placements[axis] = whole.placements()[axis];
      } else if (is_cut) {
        takes_cuts = false;
      }
    }
    if (!takes_cuts) placements = with_plain_cuts(given, dim_);
    const auto [result, part] =
        sliceable({whole.mesh_shape(), whole.global_shape(), placements}, dim_, slice_);
    return {{part, whole}, result};
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> /*types*/,
                                            Space space) const override {
    return std::make_unique<UnsliceKernel>(Slicer(shardings.result, dim_, slice_), space);
  }

  Value gradient(std::span<const Value> /*inputs*/, const Value& /*result*/,
                 const Value& result_gradient, int input) const override {
    if (input == 1) return {};
    const std::int64_t stop = slice_.first + slice_.count * slice_.step;
    return slice(result_gradient, dim_, slice_.first, stop, slice_.step);
  }

 private:
  int dim_;
  Progression slice_;
};

class Slice final : public ShapeOperation {
 public:
  Slice(int dim, std::int64_t start, std::int64_t stop, std::int64_t step)
      : ShapeOperation(call_name("slice", {dim, start, stop, step})),
        dim_(dim),
        start_(start),
        stop_(stop),
        step_(step) {}

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    const auto [dim, slice] = resolve(shapes[0]);
    DimRule rule = same_dims(shapes[0]);
    if (slice.count != shapes[0][dim]) rule.coupled = std::uint64_t{1} << dim;
    rule.extents[dim] = slice.count;
    return rule;
  }

  Shardings shardings(const Signature& signature) const override {
    const auto [dim, slice] = resolve(signature.inputs[0].global_shape());
    const auto [whole, part] = sliceable(signature.inputs[0], dim, slice);
    return {{whole}, part};
  }

  bool may_alias() const override { return true; }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> /*types*/,
                                            Space space) const override {
    const auto [dim, slice] = resolve(shardings.inputs[0].global_shape());
    return std::make_unique<SliceKernel>(Slicer(shardings.inputs[0], dim, slice), space);
  }

  Value gradient(std::span<const Value> inputs, const Value& /*result*/,
                 const Value& result_gradient, int /*input*/) const override {
    const auto [dim, slice] = resolve(inputs[0].shape());
    if (slice.count == inputs[0].extent(dim)) return result_gradient;
    return record(std::make_shared<Unslice>(dim, slice), {result_gradient, inputs[0]});
  }

 private:
  std::pair<int, Progression> resolve(const Extents& shape) const {
    const int dim = existing_dim(dim_, shape);
    if (step_ < 1) throw ShardingError("the step must be at least 1");
    const auto clamped = [extent = shape[dim]](std::int64_t index) {
      return std::clamp<std::int64_t>(index < 0 ? index + extent : index, 0, extent);
    };
    const std::int64_t first = clamped(start_);
    const std::int64_t count = ceil_div(std::max(first, clamped(stop_)) - first, step_);
    return {dim, {first, count > 1 ? step_ : 1, count}};
  }

  int dim_;
  std::int64_t start_;
  std::int64_t stop_;
  std::int64_t step_;
};

}  // namespace
}  // namespace shapes

OperationPtr slice_operation(int dim, std::int64_t start, std::int64_t stop, std::int64_t step) {
  return std::make_shared<shapes::Slice>(dim, start, stop, step);
}

}  // namespace ostraka::detail
