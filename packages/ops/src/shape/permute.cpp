#include <functional>
#include <numeric>

#include "shape_operation.hpp"

namespace ostraka::detail {
namespace shapes {
namespace {

class PermuteKernel final : public AliasKernel {
 public:
  PermuteKernel(std::vector<int> sources, Space space)
      : AliasKernel(space), sources_(std::move(sources)) {}

  std::optional<Piece> alias(const Piece& input, int /*rank*/) const override {
    if (std::ranges::is_sorted(sources_)) return input;
    Piece piece = input;
    std::array<int, max_dims> order{};
    for (int dim = 0; dim < input.dims; ++dim) {
      piece.extents[dim] = input.extents[sources_[dim]];
      piece.strides[dim] = input.strides[sources_[dim]];
      order[dim] =
          static_cast<int>(std::ranges::find(sources_, input.order[dim]) - sources_.begin());
    }
    piece.order = Order(std::span(order).first(input.dims));
    piece.strided = !is_dense(input);
    if (input.adjacency) piece.adjacency = input.adjacency->renumbered(sources_, sources_);
    piece.padded_view.reset();
    return piece;
  }

 private:
  std::vector<int> sources_;
};

class Permute final : public ShapeOperation {
 public:
  /// For a number of dims, the input's dim that each of the result's is.
  using Sources = std::function<std::vector<int>(std::size_t)>;

  Permute(std::string name, Sources sources)
      : ShapeOperation(std::move(name)), sources_(std::move(sources)) {}

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    DimRule rule = same_dims(shapes[0]);
    rule.result = sources_(shapes[0].size());
    return rule;
  }

  bool may_alias() const override { return true; }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> /*types*/,
                                            Space space) const override {
    return std::make_unique<PermuteKernel>(sources_(shardings.result.dims()), space);
  }

  Value gradient(std::span<const Value> /*inputs*/, const Value& result,
                 const Value& result_gradient, int /*input*/) const override {
    const std::vector<int> sources = sources_(result.dims());
    std::vector<int> back(sources.size());
    for (int dim = 0; dim < std::ssize(sources); ++dim) back[sources[dim]] = dim;
    return permute(result_gradient, back);
  }

 private:
  Sources sources_;
};

std::vector<int> all_dims(std::size_t dims) {
  std::vector<int> all(dims);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace
}  // namespace shapes

OperationPtr permute_operation(const Shape& dims) {
  using namespace shapes;
  const auto sources = [dims](std::size_t count) {
    std::vector<int> list;
    for (const std::int64_t dim : dims.values()) list.push_back(checked_dim(dim, count));
    if (std::ranges::is_permutation(list, all_dims(count))) return list;
    throw ShardingError("list each of the " + std::to_string(count) + " dims once");
  };
  return std::make_shared<Permute>(call_name("permute", dims.values()), sources);
}

OperationPtr transpose_operation(int first, int second) {
  using namespace shapes;
  const auto sources = [=](std::size_t count) {
    std::vector<int> list = all_dims(count);
    const int a = checked_dim(first, count);
    const int b = checked_dim(second, count);
    if (a != b) std::swap(list[a], list[b]);
    return list;
  };
  return std::make_shared<Permute>(call_name("transpose", {first, second}), sources);
}

}  // namespace ostraka::detail
