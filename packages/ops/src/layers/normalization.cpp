#include <cmath>
#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/layers.hpp>

#include "kernels/reduce/row_pass.hpp"
#include "math/passes.hpp"
#include "math/rules.hpp"
#include "propagation.hpp"
#include "sharding/balance.hpp"
#include "sharding/fit_cuts.hpp"

namespace ostraka::detail {
namespace layers {
namespace {

/// All take x and the weight, which gives the dims of a row.
enum class NormStep {
  forward,       ///< A layer norm also takes the bias.
  standardized,  ///< The same without weight and bias.
  backward       ///< It also takes the result's gradient, and gives that of x.
};

class Normalization final : public PieceOperation {
 public:
  Normalization(bool is_centered, double eps, NormStep step)
      : is_centered_(is_centered), eps_(eps), step_(step) {
    if (!(eps >= 0)) throw ShardingError(plan_name() + ": eps must be 0 or more");
  }

  std::string plan_name() const override {
    constexpr std::array steps{"", "_standardized", "_backward"};
    return (is_centered_ ? "layer_norm" : "rms_norm") + std::string(steps[static_cast<int>(step_)]);
  }
  std::string name() const override { return plan_name() + "(" + math::shortest_text(eps_) + ")"; }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    const Extents &x = shapes[0], &weight = shapes[1];
    if (weight.empty() || weight.size() > x.size() ||
        !std::equal(weight.rbegin(), weight.rend(), x.rbegin())) {
      throw ShardingError("the weight's shape must be that of the last dims, one or more");
    }
    if (step_ == NormStep::forward && shapes.back() != weight)
      throw ShardingError("the bias must have the weight's shape");
    DimRule rule = math::broadcast_rule(shapes);
    rule.coupled = row_dims(x.size(), weight.size());
    return rule;
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    return formula<formulas::Softmax>().result_for(Operation::result_type(types));
  }
  Linearity linearity() const override { return Linearity::none; }

  /// An axis that cuts the rows goes over to the other dims, which sends less than a gather would.
  Shardings shardings(const Signature& signature) const override {
    const DimRule rule = dim_rule(signature.shapes());
    Signature recut = signature;
    Sharding& x = recut.inputs[0];
    Axes axes = 0;
    for (int dim = 0; dim < x.dims(); ++dim) {
      if (rule.is_coupled(dim)) axes |= axes_cutting(x.placements(), dim);
    }
    x = spread_over(x, axes, ~static_cast<DimSet>(rule.coupled));
    return propagate(*this, rule, recut);
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> types,
                                            Space space) const override;

  Value gradient(std::span<const Value> inputs, const Value& /*result*/,
                 const Value& result_gradient, int input) const override {
    if (step_ != NormStep::forward) {
      throw Error(plan_name() +
                  " has no gradient; for second derivatives, write the norm with mean and rsqrt");
    }
    const auto apply = [&](NormStep step, const std::vector<Value>& operands) {
      return record(std::make_shared<Normalization>(is_centered_, eps_, step), operands);
    };
    if (input == 0) return apply(NormStep::backward, {inputs[0], inputs[1], result_gradient});
    const Value terms =
        input == 1 ? result_gradient * apply(NormStep::standardized, {inputs[0], inputs[1]})
                   : result_gradient;
    return math::sum_to_shape(terms, inputs[1].shape());
  }

  void run(const Execution& exec, const PieceCall& call) const {
    const ElementType type = computed_as(call.result.element_type());
    const std::array operands{
        math::array_of(*call.inputs[0]),
        step_ == NormStep::standardized ? PassArray::constant(Number::of(1), type)
                                        : math::array_of(*call.inputs[1]),
        call.inputs.size() == 3 ? math::array_of(*call.inputs[2]) : PassArray::constant({}, type)};
    using row_programs::Name;
    const Launcher launcher(exec, math::runs_on_device(call));
    run_row_pass(launcher,
                 {step_ == NormStep::backward ? Name::normalize_backward : Name::normalize,
                  row_dims(call.input(0).dims, call.input(1).dims), eps_,
                  is_centered_ ? 0 : row_programs::Normalize::centering},
                 operands, math::array_of(call.result));
    launcher.finish();
  }

 private:
  static DimSet row_dims(std::size_t dims, std::size_t of_row) {
    return (1U << dims) - (1U << (dims - of_row));
  }

  bool is_centered_;
  double eps_;
  NormStep step_;
};

class NormalizationKernel final : public PieceKernel {
 public:
  bool works_in_place() const override { return true; }
  void run(const Execution& exec, const PieceCall& call) override {
    static_cast<const Normalization&>(call.operation).run(exec, call);
  }
};

std::unique_ptr<PieceKernel> Normalization::piece_kernel(const Shardings& /*shardings*/,
                                                         std::span<const ElementType> /*types*/,
                                                         Space /*space*/) const {
  return std::make_unique<NormalizationKernel>();
}

}  // namespace
}  // namespace layers

OperationPtr normalization_operation(bool is_centered, double eps) {
  return std::make_shared<layers::Normalization>(is_centered, eps, layers::NormStep::forward);
}

}  // namespace ostraka::detail
