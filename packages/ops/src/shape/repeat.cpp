#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/reductions.hpp>
#include <utility>

#include "carry.hpp"
#include "reshape.hpp"

namespace ostraka::detail {
namespace shapes {
namespace {

class RepeatKernel final : public PieceKernel {
 public:
  explicit RepeatKernel(Space space) : copier_(space) {}

  void run(const Execution& exec, const PieceCall& call) override {
    const Piece& result = tensor_of(call.result).piece;
    copier_.copy(exec, result, with_leading_dims(call.input(0), result.dims));
  }

 private:
  Copier copier_;
};

class Repeat final : public ShapeOperation {
 public:
  explicit Repeat(const Extents& counts)
      : ShapeOperation(call_name("repeat", counts)), counts_(counts) {}

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    const Reshaping copies = merge_of_copies(shapes[0]);
    DimRule rule = copies.dim_rule();
    const std::vector<DimRule::Dim> with_counts = std::exchange(rule.inputs[0], {});
    for (const int dim : input_dims(copies, shapes[0].size())) {
      rule.inputs[0].push_back(with_counts[dim]);
    }
    return rule;
  }

  Shardings shardings(const Signature& signature) const override {
    const Sharding& given = signature.inputs[0];
    const MeshShape& mesh = given.mesh_shape();
    const Reshaping copies = merge_of_copies(given.global_shape());
    const std::vector<int> dims = input_dims(copies, given.dims());
    for (std::vector<Placement> placements = given.placements();;) {
      std::vector<Placement> of_copies = placements;
      for (Placement& one : of_copies) {
        if (one.is_cut()) one = one.with_dim(dims[one.dim()]);
      }
      const std::vector<Placement> carried = carry_axes(mesh, copies, of_copies);
      if (carried.size() == placements.size()) {
        return {{Sharding(mesh, given.global_shape(), placements)}, {mesh, copies.to, carried}};
      }
      Placement& failed = placements[carried.size()];
      std::vector<Placement> plain = with_plain_cuts(placements, failed.dim());
      if (plain == placements) {
        failed = Replicate();
      } else {
        placements = std::move(plain);
      }
    }
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& /*shardings*/,
                                            std::span<const ElementType> /*types*/,
                                            Space space) const override {
    return std::make_unique<RepeatKernel>(space);
  }

  /// One dim at a time, since splitting them all could pass the limit on dims.
  Value gradient(std::span<const Value> inputs, const Value& /*result*/,
                 const Value& result_gradient, int /*input*/) const override {
    if (product(counts_) == 0) return {};
    const int dims = inputs[0].dims();
    Value total = sum_leading(result_gradient, dims);
    for (int dim = 0; dim < dims; ++dim) {
      const std::int64_t count = counts_[counts_.size() - dims + dim];
      if (count != 1) total = sum_copies(total, dim, count, inputs[0].extent(dim));
    }
    return total;
  }

 private:
  /// The result is a reshape of the input, broadcast along a new dim before each repeated one.
  Reshaping merge_of_copies(const Extents& shape) const {
    if (counts_.size() < shape.size()) throw ShardingError("give a count for every dim");
    if (std::ranges::any_of(counts_, [](std::int64_t count) { return count < 0; })) {
      throw ShardingError("no count may be negative");
    }
    const std::size_t added = counts_.size() - shape.size();
    Reshaping copies;
    for (std::size_t dim = 0; dim < counts_.size(); ++dim) {
      if (dim < added || counts_[dim] == 1) {
        copies.keep(dim < added ? counts_[dim] : shape[dim - added]);
        continue;
      }
      const std::array factors{counts_[dim], shape[dim - added]};
      copies.add(factors, std::array{product(factors)});
    }
    require_shape(copies.to);
    return copies;
  }

  static std::vector<int> input_dims(const Reshaping& copies, std::size_t count) {
    std::vector<int> dims;
    for (const auto& group : std::span(copies.groups).last(count))
      dims.push_back(group.from_end - 1);
    return dims;
  }

  static Value sum_copies(const Value& value, int dim, std::int64_t count, std::int64_t extent) {
    if (value.dims() == max_dims) {  // There is no room for another.
      Value total = slice(value, dim, 0, extent);
      for (std::int64_t copy = 1; copy < count; ++copy) {
        total = add(total, slice(value, dim, copy * extent, (copy + 1) * extent));
      }
      return total;
    }
    Reshaping split;
    for (int other = 0; other < value.dims(); ++other) {
      const std::array whole{value.extent(other)};
      other == dim ? split.add(whole, std::array{count, extent}) : split.keep(whole[0]);
    }
    return sum(regroup(value, split), dim);
  }

  Extents counts_;
};

}  // namespace
}  // namespace shapes

OperationPtr repeat_operation(const Shape& counts) {
  return std::make_shared<shapes::Repeat>(counts.values());
}

}  // namespace ostraka::detail
