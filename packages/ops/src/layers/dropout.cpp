#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/layers.hpp>

#include "kernels/random/random_formula.hpp"
#include "math/passes.hpp"
#include "math/rules.hpp"
#include "position_passes.hpp"

namespace ostraka::detail {
namespace layers {
namespace {

/// Without a step of its own, it takes one as a second input.
class DropoutOperation final : public PieceOperation {
 public:
  DropoutOperation(double share, std::uint64_t seed, std::optional<std::int64_t> step)
      : dropout_{seed, share, share < 1 ? 1 / (1 - share) : 0}, step_(step) {
    if (!(share >= 0 && share <= 1)) throw ShardingError("dropout: p must be from 0 to 1");
  }

  std::string plan_name() const override { return "dropout"; }
  std::string name() const override {
    return "dropout(" + math::shortest_text(dropout_.share) + ", " + std::to_string(dropout_.seed) +
           (step_ ? ", " + std::to_string(*step_) : "") + ")";
  }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    if (!step_ && !shapes[1].empty()) throw ShardingError("the step must be a scalar");
    return math::broadcast_rule(shapes);
  }
  ElementType result_type(std::span<const ElementType> types) const override {
    return formula<formulas::Softmax>().result_for(types[0]);
  }

  Linearity linearity() const override { return Linearity::in_each; }
  bool passes_terms(int input, ReduceOp op, std::span<const ElementType> types) const override {
    return input == 0 && Operation::passes_terms(input, op, types);
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> types,
                                            Space space) const override;

  Value gradient(std::span<const Value> inputs, const Value& /*result*/,
                 const Value& result_gradient, int input) const override {
    if (input != 0) return {};
    std::vector<Value> operands(inputs.begin(), inputs.end());
    operands[0] = result_gradient;
    return record(std::make_shared<DropoutOperation>(*this), operands);
  }

  void run(const Launcher& launcher, const PositionPasses& passes, const PieceCall& call) const {
    const TypedFormula formula = dropout_formula(dropout_, call.result.element_type());
    const std::array operands{math::array_of(*call.inputs[0]), PassArray::position(),
                              step_ ? PassArray::constant(Number::of(*step_), type_of<std::int64_t>)
                                    : math::array_of(*call.inputs[1])};
    passes.run(launcher, make_pass(formula, operands, math::array_of(call.result)), 2);
  }

 private:
  Dropout dropout_;
  std::optional<std::int64_t> step_;
};

class DropoutKernel final : public PieceKernel {
 public:
  bool works_in_place() const override { return true; }

  void run(const Execution& exec, const PieceCall& call) override {
    if (!passes_) reserve(call);
    const Launcher launcher(exec, math::runs_on_device(call));
    static_cast<const DropoutOperation&>(call.operation).run(launcher, *passes_, call);
    launcher.finish();
  }
  void reserve(const PieceCall& call) override {
    passes_.emplace(call.result.sharding(), call.result.mesh().rank());
  }

 private:
  std::optional<PositionPasses> passes_;
};

std::unique_ptr<PieceKernel> DropoutOperation::piece_kernel(const Shardings& /*shardings*/,
                                                            std::span<const ElementType> /*types*/,
                                                            Space /*space*/) const {
  return std::make_unique<DropoutKernel>();
}

}  // namespace
}  // namespace layers

OperationPtr dropout_operation(double p, std::uint64_t seed, std::int64_t step) {
  return std::make_shared<layers::DropoutOperation>(p, seed, step);
}

Composite dropout_composite(double p, std::uint64_t seed) {
  const OperationPtr operation = std::make_shared<layers::DropoutOperation>(p, seed, std::nullopt);
  return {"dropout", [operation](const std::vector<Value>& inputs) {
            const Value& step = inputs[1];
            return record(operation, {inputs[0], step.element_type() == type_of<std::int64_t>
                                                     ? step
                                                     : cast<std::int64_t>(step)});
          }};
}

}  // namespace ostraka::detail
