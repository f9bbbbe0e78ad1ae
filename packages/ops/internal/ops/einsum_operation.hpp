#pragma once

#include <cstdint>
#include <ostraka/ops/einsum_options.hpp>
#include <string>
#include <utility>

#include "ops/einsum_plan.hpp"
#include "ops/operation.hpp"

namespace ostraka::detail {

class EinsumOperation final : public Operation {
 public:
  /// Bit k of `conjugated` is set if operand k is.
  explicit EinsumOperation(std::string expression, std::uint64_t conjugated = 0,
                           EinsumOptions options = {})
      : expression_(std::move(expression)), conjugated_(conjugated), options_(std::move(options)) {}

  const std::string& expression() const { return expression_; }
  std::uint64_t conjugated() const { return conjugated_; }
  bool conjugates(int operand) const { return (conjugated_ >> operand & 1U) != 0; }
  const EinsumOptions& options() const { return options_; }

  /// Needs neither MPI nor Kokkos.
  EinsumPlan plan(std::vector<Sharding> operands, std::optional<Sharding> output, ElementType type,
                  const Settings& settings, Space space = Space::host,
                  MovePolicy policy = {}) const;

  std::string name() const override;
  DimRule dim_rule(std::span<const Extents> input_shapes) const override;
  Linearity linearity() const override { return Linearity::in_each; }
  ElementType result_type(std::span<const ElementType> input_types) const override;
  /// The inputs stay as they are: the kernel streams those that do not fit.
  Shardings shardings(const Signature& signature) const override;
  std::unique_ptr<Kernel> kernel(const Call& call) const override;
  Value gradient(std::span<const Value> inputs, const Value& result, const Value& result_gradient,
                 int input) const override;

 private:
  std::string expression_;
  std::uint64_t conjugated_;
  EinsumOptions options_;
};

/// A line for each step's kernel, on the largest row-major pieces. Needs neither MPI nor Kokkos.
std::vector<std::string> describe_kernels(const EinsumPlan& plan, ElementType type, Space space);

/// Throws `ShardingError` unless einsum can compute in this type.
void require_arithmetic(ElementType type);

}  // namespace ostraka::detail
