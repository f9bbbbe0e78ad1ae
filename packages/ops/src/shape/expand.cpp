#include <ostraka/ops/reductions.hpp>

#include "shape_operation.hpp"

namespace ostraka::detail {
namespace shapes {
namespace {

class ExpandKernel final : public AliasKernel {
 public:
  ExpandKernel(const Shardings& shardings, Space space)
      : AliasKernel(space), from_(shardings.inputs[0].global_shape()), result_(shardings.result) {}

  std::optional<Piece> alias(const Piece& input, int rank) const override {
    const Extents& shape = result_.global_shape();
    if (shape == from_) return input;
    Piece piece = with_extents_of(result_, rank, input);
    const int added = piece.dims - input.dims;
    std::array<int, max_dims> order{};
    for (int dim = 0; dim < piece.dims; ++dim) {
      const int own = dim - added;
      order[dim] = own < 0 ? dim : input.order[own] + added;
      if (own >= 0 && from_[own] == shape[dim]) {
        piece.strides[dim] = input.strides[own];
      } else if (shape[dim] > 1) {
        piece.read_only = piece.strided = true;
      }
    }
    piece.order = Order(std::span(order).first(piece.dims));
    if (!is_dense(input)) piece.strided = true;
    if (piece.strided) {
      piece.adjacency = adjacency_from(input);
      return piece;
    }
    // Nothing is repeated, so it is an unsqueeze.
    if (is_column_major(input)) piece.order = Order::left(piece.dims);
    piece.strides = dense_strides(piece.order, piece.extents);
    return piece;
  }

 private:
  std::optional<Adjacency> adjacency_from(const Piece& input) const {
    const std::optional<Adjacency> before = adjacency_of(input, from_);
    if (!before) return {};
    std::array<int, max_dims> kept{};
    kept.fill(-1);
    const int added = result_.dims() - input.dims;
    for (int own = 0; own < input.dims; ++own) {
      if (from_[own] != 1 && !before->is_broadcast(own)) kept[own + added] = own;
    }
    Adjacency after = before->renumbered(kept, kept);
    const auto is_broadcast = [&](int dim) {
      return kept[dim] < 0 && result_.global_shape()[dim] != 1;
    };
    for (int slow = 0; slow < result_.dims(); ++slow) {
      for (int fast = 0; fast < result_.dims(); ++fast) {
        if (is_broadcast(slow) && is_broadcast(fast)) after.join(slow, fast);
      }
    }
    return after;
  }

  Extents from_;
  Sharding result_;
};

class Expand final : public ShapeOperation {
 public:
  explicit Expand(const Extents& shape) : ShapeOperation(call_name("expand", shape)), to_(shape) {}

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    const Extents& from = shapes[0];
    if (to_.size() < from.size()) throw ShardingError("give an extent, or -1, for every dim");
    const int added = static_cast<int>(to_.size() - from.size());
    Extents shape = to_;
    std::vector<DimRule::Dim> dims;
    for (int own = 0; own < std::ssize(from); ++own) {
      std::int64_t& extent = shape[own + added];
      if (extent == -1) extent = from[own];
      dims.push_back({own + added, extent != from[own]});
      if (extent == from[own] || from[own] == 1) continue;
      throw ShardingError("dim " + std::to_string(own) + " has extent " +
                          std::to_string(from[own]) + ", but only a 1 expands; repeat copies any");
    }
    DimRule rule = same_dims(shape);
    rule.inputs = {dims};
    return rule;
  }

  bool may_alias() const override { return true; }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> /*types*/,
                                            Space space) const override {
    return std::make_unique<ExpandKernel>(shardings, space);
  }

  Value gradient(std::span<const Value> inputs, const Value& result, const Value& result_gradient,
                 int /*input*/) const override {
    std::vector<int> broadcast;
    for (int dim = -inputs[0].dims(); dim < 0; ++dim) {
      if (inputs[0].extent(dim) != result.extent(dim)) broadcast.push_back(dim);
    }
    const Value summed = sum_leading(result_gradient, inputs[0].dims());
    return broadcast.empty() ? summed : sum(summed, broadcast, true);
  }

 private:
  Extents to_;
};

}  // namespace

Value sum_leading(const Value& value, int dims_left) {
  std::vector<int> leading;
  for (int dim = 0; dim < value.dims() - dims_left; ++dim) leading.push_back(dim);
  return leading.empty() ? value : sum(value, leading);
}

}  // namespace shapes

OperationPtr expand_operation(const Shape& shape) {
  return std::make_shared<shapes::Expand>(shape.values());
}

}  // namespace ostraka::detail
