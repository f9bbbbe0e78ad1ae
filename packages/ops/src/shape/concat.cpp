#include <algorithm>
#include <functional>
#include <ostraka/sharding/detail/arithmetic.hpp>

#include "carry.hpp"
#include "shape_operation.hpp"

namespace ostraka::detail {
namespace shapes {
namespace {

/// As in PyTorch, a part of shape (0,) is skipped whatever the shape of the others.
bool is_skipped(const Extents& shape) { return shape == Extents{0}; }

/// Local order is ascending, so a rank's piece is its pieces of the parts, one after another.
class ConcatKernel final : public PieceKernel {
 public:
  ConcatKernel(int dim, Space space) : dim_(dim), copier_(space) {}

  void run(const Execution& exec, const PieceCall& call) override {
    Piece target = tensor_of(call.result).piece;
    if (target.elements() == 0) return;
    for (int k = 0; k < std::ssize(call.inputs); ++k) {
      if (call.input(k).dims != target.dims) continue;
      target.extents[dim_] = call.input(k).extents[dim_];
      copier_.copy(exec, target, call.input(k));
      target.data += target.extents[dim_] * target.strides[dim_] * target.type.bytes;
    }
  }

 private:
  int dim_;
  Copier copier_;
};

/// The axes that cut the dim.
Axes cutting_axes(const Sharding& sharding, int dim) {
  return state_of(sharding).cutting_axes[dim];
}

/// `uncut` with the dim cut by these axes: as in `like` if they are those that cut it there, and
/// else evenly.
Sharding with_cuts(const Sharding& uncut, int dim, Axes axes, const Sharding* like = nullptr) {
  const bool follows = like != nullptr && cutting_axes(*like, dim) == axes;
  std::vector<Placement> placements = uncut.placements();
  for (int axis = 0; axis < std::ssize(placements); ++axis) {
    if ((axes & only(axis)) == 0) continue;
    placements[axis] = follows ? like->placements()[axis] : Shard(dim);
  }
  return {uncut.mesh_shape(), uncut.global_shape(), placements};
}

/// With each part where it lies in the result, if placements can say that.
std::optional<Shardings> parts_of(const Sharding& result, int dim,
                                  std::span<const Sharding> parts) {
  Shardings all{{}, result};
  std::int64_t offset = 0;
  for (const Sharding& part : parts) {
    const std::int64_t extent = part.global_shape()[dim];
    const std::optional<Sharding> place = carry_slice(result, dim, {offset, 1, extent});
    if (!place) return {};
    all.inputs.push_back(*place);
    offset += extent;
  }
  return all;
}

class Concat final : public ShapeOperation {
 public:
  explicit Concat(int dim) : ShapeOperation(call_name("concat", {dim})), dim_(dim) {}

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    const auto lead = std::ranges::find_if_not(shapes, is_skipped);
    Extents result = lead != shapes.end() ? *lead : shapes[0];
    const int dim = existing_dim(lead != shapes.end() ? dim_ : 0, result);
    result[dim] = 0;
    for (std::size_t k = 0; k < shapes.size(); ++k) {
      if (is_skipped(shapes[k])) continue;
      Extents part = shapes[k];
      if (part.size() == result.size()) {
        part[dim] = result[dim] = saturating_add(result[dim], part[dim]);
      }
      if (part == result) continue;
      throw ShardingError("part " + std::to_string(k) + " has shape " + to_string(shapes[k]) +
                          " and part " + std::to_string(lead - shapes.begin()) + " has " +
                          to_string(*lead) + "; they may differ in dim " + std::to_string(dim) +
                          " alone");
    }
    DimRule rule = same_dims(result, shapes.size());
    for (std::size_t k = 0; k < shapes.size(); ++k) {
      if (shapes[k].size() != result.size()) rule.inputs[k] = {{dim}};
    }
    if (shapes.size() > 1) rule.coupled = std::uint64_t{1} << dim;
    return rule;
  }

  int result_dims(std::span<const Extents> shapes) const override {
    return static_cast<int>(std::ranges::max(shapes, {}, &Extents::size).size());
  }

  /// Parts that are skipped stay as they are.
  Shardings shardings(const Signature& signature) const override {
    const int dims = std::ssize(result_shape(signature.shapes()));
    const auto takes_part = [&](const Sharding& part) { return part.dims() == dims; };
    Signature joined = signature;
    std::erase_if(joined.inputs, std::not_fn(takes_part));
    Shardings all = shardings_of_parts(joined);
    for (std::size_t k = 0; k < signature.inputs.size(); ++k) {
      if (!takes_part(signature.inputs[k]))
        all.inputs.insert(all.inputs.begin() + k, signature.inputs[k]);
    }
    return all;
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> /*types*/,
                                            Space space) const override {
    return std::make_unique<ConcatKernel>(dim_in(shardings.result.global_shape()), space);
  }

  Value gradient(std::span<const Value> inputs, const Value& /*result*/,
                 const Value& result_gradient, int input) const override {
    if (is_skipped(inputs[input].shape())) return {};
    std::int64_t start = 0;
    for (const Value& earlier : inputs.first(input)) {
      if (!is_skipped(earlier.shape())) start += earlier.extent(dim_);
    }
    return slice(result_gradient, dim_, start, start + inputs[input].extent(dim_));
  }

 private:
  int dim_in(const Extents& result) const {
    return is_skipped(result) ? 0 : existing_dim(dim_, result);
  }

  /// The common rule settles the other dims and `P`. Axes that it leaves free go on cutting the
  /// dim.
  Shardings shardings_of_parts(const Signature& signature) const {
    const Shardings uncut = Operation::shardings(signature);
    if (signature.inputs.size() == 1) return uncut;
    const int dim = dim_in(uncut.result.global_shape());
    Axes axes = 0;
    for (const Sharding& part : signature.inputs) axes |= cutting_axes(part, dim);
    for (int axis = 0; axis < uncut.result.mesh_shape().axes(); ++axis) {
      if (!uncut.result.placements()[axis].is_replicate()) axes &= ~only(axis);
    }
    if (axes == 0) return uncut;

    std::vector<Sharding> parts;
    for (std::size_t k = 0; k < signature.inputs.size(); ++k) {
      parts.push_back(with_cuts(uncut.inputs[k], dim, axes, &signature.inputs[k]));
    }
    if (const auto result = carry_concat(parts, dim)) return {parts, *result};
    const Sharding* wanted = signature.output ? &*signature.output : nullptr;
    if (auto all = parts_of(with_cuts(uncut.result, dim, axes, wanted), dim, parts)) return *all;
    return parts_of(with_cuts(uncut.result, dim, axes), dim, parts).value();
  }

  int dim_;
};

}  // namespace
}  // namespace shapes

OperationPtr concat_operation(int dim) { return std::make_shared<shapes::Concat>(dim); }

}  // namespace ostraka::detail

ostraka::Value ostraka::concat(const std::vector<Value>& parts, int dim) {
  return detail::record(detail::concat_operation(dim), parts);
}
