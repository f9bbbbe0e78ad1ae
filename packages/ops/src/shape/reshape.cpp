#include "reshape.hpp"

#include <algorithm>
#include <functional>

#include "carry.hpp"

namespace ostraka::detail {
namespace shapes {
namespace {

class Reshape final : public ShapeOperation {
 public:
  /// From the input's shape. It throws if that does not fit.
  using Rule = std::function<Reshaping(const Extents&)>;

  /// `dims` is that of the result, if the arguments alone tell it.
  Reshape(std::string name, Rule rule, std::optional<int> dims = {}, bool may_copy = true)
      : ShapeOperation(std::move(name)), rule_(std::move(rule)), dims_(dims), may_copy_(may_copy) {}

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    return reshaping_of(shapes[0]).dim_rule();
  }

  int result_dims(std::span<const Extents> shapes) const override {
    return dims_ ? *dims_ : Operation::result_dims(shapes);
  }

  Shardings shardings(const Signature& signature) const override {
    const Sharding& given = signature.inputs[0];
    const Reshaping reshaping = reshaping_of(given.global_shape());
    if (const auto result = carry_reshape(given, reshaping)) return {{given}, *result};
    if (may_copy_) return plan_reshape(reshaping, signature);
    throw ShardingError("no placements of shape " + to_string(reshaping.to) +
                        " leave the elements where " + to_string(given.placements()) +
                        " has them; reshape moves them");
  }

  bool may_alias() const override { return true; }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> /*types*/,
                                            Space space) const override {
    return reshape_kernel(reshaping_of(shardings.inputs[0].global_shape()), shardings, space,
                          may_copy_);
  }

  Value gradient(std::span<const Value> inputs, const Value& /*result*/,
                 const Value& result_gradient, int /*input*/) const override {
    return regroup(result_gradient, reshaping_of(inputs[0].shape()).inverse());
  }

 private:
  Reshaping reshaping_of(const Extents& shape) const {
    Reshaping reshaping = rule_(shape);
    require_shape(reshaping.to);
    return reshaping;
  }

  Rule rule_;
  std::optional<int> dims_;
  bool may_copy_;
};

Reshaping to_shape(const Extents& from, Extents to) {
  const std::int64_t elements = product(from);
  const auto unknown = std::ranges::find(to, -1);
  if (unknown != to.end()) *unknown = 1;
  if (std::ranges::any_of(to, [](std::int64_t extent) { return extent < 0; })) {
    throw ShardingError("one extent may be -1, and no other may be negative");
  }
  if (unknown != to.end()) {
    if (product(to) == 0) throw ShardingError("beside a 0, -1 could be any extent; give it");
    *unknown = elements / product(to);
  }
  if (product(to) != elements) {
    throw ShardingError("that shape cannot hold the " + std::to_string(elements) + " elements of " +
                        to_string(from));
  }
  return Reshaping::between(from, to);
}

OperationPtr reshape_to(const char* name, const Extents& shape, bool may_copy) {
  return std::make_shared<Reshape>(
      call_name(name, shape), [shape](const Extents& from) { return to_shape(from, shape); },
      static_cast<int>(shape.size()), may_copy);
}

/// Drops the dims of extent 1 whose bits are set.
Reshaping squeezed(const Extents& from, unsigned dims) {
  Reshaping reshaping;
  for (std::size_t dim = 0; dim < from.size(); ++dim) {
    const bool drops = from[dim] == 1 && (dims >> dim & 1U) != 0;
    drops ? reshaping.add({&from[dim], 1}, {}) : reshaping.keep(from[dim]);
  }
  return reshaping;
}

}  // namespace

Value regroup(const Value& value, const Reshaping& reshaping) {
  std::string name = call_name("reshape", reshaping.to) + " by groups";
  for (const Reshaping::Group& group : reshaping.groups) {
    name += " " + std::to_string(group.from_end - group.from) + ":" +
            std::to_string(group.to_end - group.to);
  }
  return record(std::make_shared<Reshape>(name, [reshaping](const Extents&) { return reshaping; }),
                {value});
}

}  // namespace shapes

OperationPtr view_operation(const Shape& shape) {
  return shapes::reshape_to("view", shape.values(), false);
}

OperationPtr reshape_operation(const Shape& shape) {
  return shapes::reshape_to("reshape", shape.values(), true);
}

OperationPtr flatten_operation(int first, int last) {
  using namespace shapes;
  return std::make_shared<Reshape>(call_name("flatten", {first, last}), [=](const Extents& from) {
    const std::size_t begin = checked_dim(first, from.size());
    const std::size_t end = checked_dim(last, from.size()) + 1;
    if (begin >= end) throw ShardingError("the first dim comes after the last");
    const auto merged = std::span(from).subspan(begin, from.empty() ? 0 : end - begin);
    Reshaping reshaping;
    for (std::size_t dim = 0; dim < begin; ++dim) reshaping.keep(from[dim]);
    reshaping.add(merged, std::array{product(merged)});
    for (std::size_t dim = end; dim < from.size(); ++dim) reshaping.keep(from[dim]);
    return reshaping;
  });
}

OperationPtr squeeze_operation() {
  using namespace shapes;
  return std::make_shared<Reshape>("squeeze",
                                   [](const Extents& from) { return squeezed(from, ~0U); });
}

OperationPtr squeeze_operation(const Shape& dims) {
  using namespace shapes;
  return std::make_shared<Reshape>(call_name("squeeze", dims.values()), [=](const Extents& from) {
    unsigned listed = 0;
    for (const std::int64_t dim : dims.values()) {
      const unsigned bit = 1U << checked_dim(dim, from.size());
      if ((listed & bit) != 0) throw ShardingError("a dim is listed twice");
      listed |= bit;
    }
    return squeezed(from, listed);
  });
}

OperationPtr unsqueeze_operation(int dim) {
  using namespace shapes;
  return std::make_shared<Reshape>(call_name("unsqueeze", {dim}), [=](const Extents& from) {
    const int added = checked_dim(dim, from.size() + 1);
    Extents to = from;
    to.insert(to.begin() + added, 1);
    return squeezed(to, 1U << added).inverse();
  });
}

}  // namespace ostraka::detail
