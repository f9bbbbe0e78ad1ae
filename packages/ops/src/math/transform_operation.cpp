#include <ostraka/ops/transform.hpp>

#include "ops/piece_operation.hpp"
#include "passes.hpp"
#include "rules.hpp"

namespace ostraka::detail::math {
namespace {

class TransformOperation final : public PieceOperation {
 public:
  explicit TransformOperation(UserFunction function) : function_(std::move(function)) {}

  const UserFunction& function() const { return function_; }

  std::string name() const override { return "transform"; }
  std::string plan_name() const override {
    std::string name = "transform";
    for (const ElementType type : function_.formula.types) name += to_string(type);
    return name;
  }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    return broadcast_rule(shapes);
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    for (std::size_t k = 0; k < types.size(); ++k) {
      if (types[k] == function_.formula.types[k + 1]) continue;
      throw ShardingError("operand " + std::to_string(k) + " holds " + to_string(types[k]) +
                          ", but the function takes " + to_string(function_.formula.types[k + 1]) +
                          "; cast it, or change the parameter");
    }
    return function_.formula.types[result_tensor];
  }

  Linearity linearity() const override { return Linearity::none; }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> types,
                                            Space space) const override;

  Value gradient(std::span<const Value> inputs, const Value& result,
                 const Value& /*result_gradient*/, int input) const override {
    if (!is_inexact(inputs[input].element_type()) || !is_inexact(result.element_type())) return {};
    throw Error(
        "transform has no gradient; write it with the other operations, or define an "
        "operation of your own");
  }

 private:
  UserFunction function_;
};

class TransformKernel final : public PieceKernel {
 public:
  bool works_in_place() const override { return true; }

  void run(const Execution& exec, const PieceCall& call) override {
    const UserFunction& function =
        static_cast<const TransformOperation&>(call.operation).function();
    if (tensor_of(call.result).piece.elements() == 0) return;
    Pass pass = make_pass(function.formula, Sources(call).arrays(), array_of(call.result));
    const Launcher launcher(exec, has_device && call.result.space() == Space::device);
    run_pass(launcher, pass);
    launcher.finish();
  }
};

std::unique_ptr<PieceKernel> TransformOperation::piece_kernel(
    const Shardings& /*shardings*/, std::span<const ElementType> /*types*/, Space /*space*/) const {
  return std::make_unique<TransformKernel>();
}

}  // namespace

OperationPtr transform_record(UserFunction function) {
  return std::make_shared<TransformOperation>(std::move(function));
}

}  // namespace ostraka::detail::math
