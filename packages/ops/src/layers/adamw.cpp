#include "kernels/map/adamw.hpp"

#include <ostraka/view/detail/open_requests.hpp>

#include "kernels/memory/stream_scratch.hpp"
#include "math/passes.hpp"
#include "math/rules.hpp"
#include "ops/adamw_operation.hpp"
#include "view/describe.hpp"

namespace ostraka {
namespace detail::layers {
namespace {

constexpr std::size_t adamw_tensors = 4;

class AdamW final : public PieceOperation {
 public:
  explicit AdamW(const AdamWNumbers& numbers) : numbers_(numbers) {}

  const AdamWNumbers& numbers() const { return numbers_; }

  std::string plan_name() const override { return "adamw"; }
  std::string name() const override {
    std::string text = "adamw";
    for (const double number : {numbers_.lr, numbers_.beta1, numbers_.beta2, numbers_.eps,
                                numbers_.weight_decay, numbers_.step}) {
      text += (text == "adamw" ? "(" : ", ") + math::shortest_text(number);
    }
    return text + ")";
  }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    for (std::size_t k = 1; k < shapes.size(); ++k) {
      if (shapes[k] == (k < adamw_tensors ? shapes[0] : Extents())) continue;
      throw ShardingError(k < adamw_tensors
                              ? "the gradient and both means must have the weight's shape"
                              : "the step and the rate must be scalars");
    }
    return math::broadcast_rule(shapes);
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    const ElementType type = Operation::result_type(types.first(adamw_tensors));
    if (is_among(type, kinds::floats)) return type;
    throw ShardingError("it updates f32 or f64, and not " + to_string(type) +
                        "; keep the weights in one of those, and cast them for use");
  }
  Linearity linearity() const override { return Linearity::none; }

  /// Only the gradient may move.
  Shardings shardings(const Signature& signature) const override {
    const Sharding& weight = signature.inputs[0];
    if (weight.has_partial() || signature.inputs[2] != weight || signature.inputs[3] != weight) {
      throw ShardingError("the weight and both means must have one sharding, with no P");
    }
    Shardings all{signature.inputs, weight};
    all.inputs[1] = weight;
    return all;
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> types,
                                            Space space) const override;

  Value gradient(std::span<const Value> /*inputs*/, const Value& /*result*/,
                 const Value& /*result_gradient*/, int /*input*/) const override {
    throw Error("adamw has no gradient");
  }

 private:
  AdamWNumbers numbers_;
};

class AdamWKernel final : public PieceKernel {
 public:
  bool works_in_place() const override { return true; }

  void run(const Execution& exec, const PieceCall& call) override {
    const auto array = [&](int input) { return math::array_of(*call.inputs[input]); };
    const auto scalar = [&](std::size_t input) {
      return input < call.inputs.size() ? static_cast<const double*>(call.inputs[input]->data())
                                        : nullptr;
    };
    const Launcher launcher(exec, math::runs_on_device(call));
    run_adamw(launcher, {math::array_of(call.result), array(0), array(1), array(2), array(3),
                         static_cast<const AdamW&>(call.operation).numbers(), scalar(adamw_tensors),
                         scalar(adamw_tensors + 1)});
    launcher.finish();
  }

  void reserve(const PieceCall& call) override {
    if (math::runs_on_device(call)) reserve_stream_scratch(sizeof(AdamWRule<double>));
  }
};

std::unique_ptr<PieceKernel> AdamW::piece_kernel(const Shardings& /*shardings*/,
                                                 std::span<const ElementType> /*types*/,
                                                 Space /*space*/) const {
  return std::make_unique<AdamWKernel>();
}

}  // namespace
}  // namespace detail::layers

detail::OperationPtr detail::adamw_operation(const AdamWOptions& options,
                                             std::optional<std::int64_t> step) {
  const auto is_share = [](double beta) { return beta >= 0 && beta < 1; };
  if (!(options.lr >= 0 && options.eps >= 0 && options.weight_decay >= 0 &&
        is_share(options.beta1) && is_share(options.beta2))) {
    throw ShardingError(
        "adamw: lr, eps and weight_decay must be 0 or more, and both betas from 0 to under 1");
  }
  if (step && *step < 1) throw ShardingError("adamw: steps count from 1");
  return std::make_shared<layers::AdamW>(AdamWNumbers{options.lr, options.beta1, options.beta2,
                                                      options.eps, options.weight_decay,
                                                      static_cast<double>(step.value_or(0))});
}

void detail::run_adamw(const Execution& exec, const AnyShardedView& weight,
                       const AnyShardedView& gradient, const AnyShardedView& exp_avg,
                       const AnyShardedView& exp_avg_sq, std::int64_t step,
                       const AdamWOptions& options) {
  for (const AnyShardedView* mean : {&exp_avg, &exp_avg_sq}) {
    const Tensor& own = tensor_of(*mean);
    const auto is_it = [&](const AnyShardedView& other) { return &tensor_of(other) == &own; };
    if (own.piece.read_only || is_it(weight) || is_it(gradient) ||
        &tensor_of(exp_avg) == &tensor_of(exp_avg_sq)) {
      throw ShardingError("adamw writes " + describe(own) +
                          ", which must be writable and no other argument");
    }
    finish_requests(exec.device, *mean, Access::write);
  }
  const Into output = into(weight);
  run_on(exec, &output, adamw_operation(options, step), weight, gradient, exp_avg, exp_avg_sq);
}

void adamw(const AnyShardedView& weight, const AnyShardedView& gradient,
           const AnyShardedView& exp_avg, const AnyShardedView& exp_avg_sq, std::int64_t step,
           const AdamWOptions& options) {
  detail::run_adamw({}, weight, gradient, exp_avg, exp_avg_sq, step, options);
}

}  // namespace ostraka
