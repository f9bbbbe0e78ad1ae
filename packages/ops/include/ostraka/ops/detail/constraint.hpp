#pragma once

#include <optional>
#include <ostraka/ops/detail/operation.hpp>

namespace ostraka::detail {

/// The identity on its first input, which only says where that lies. It has no kernel: a compiler
/// makes the move.
class Constraint final : public Operation {
 public:
  /// Without placements it takes those of a second input, with `R` in place of `P`. That input's
  /// elements are not read.
  explicit Constraint(std::optional<PlacementSpec> placements = {})
      : placements_(std::move(placements)) {}

  std::string name() const override;
  DimRule dim_rule(std::span<const Extents> input_shapes) const override;
  Linearity linearity() const override { return Linearity::in_each; }
  bool passes_terms(int input, ReduceOp op, std::span<const ElementType> types) const override;
  Shardings shardings(const Signature& signature) const override;
  std::unique_ptr<Kernel> kernel(const Call& call) const override;
  Value gradient(std::span<const Value> inputs, const Value& result, const Value& result_gradient,
                 int input) const override;

 private:
  std::optional<PlacementSpec> placements_;
};

/// The gradient, where that of the value belongs.
Value as_gradient_of(const Value& value, const Value& gradient);

}  // namespace ostraka::detail
