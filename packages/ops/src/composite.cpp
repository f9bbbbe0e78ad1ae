// Runs a composite on Views, by recording its steps and then calling them.
#include <ostraka/ops/shape_operations.hpp>

#include "ops/call_form.hpp"
#include "view/call_arguments.hpp"
#include "view/copier.hpp"
#include "view/describe.hpp"

namespace ostraka::detail {
namespace {

class Steps final : public Recorder {
 public:
  Steps(const Execution& exec, const Tensor& like) : exec_(exec), like_(like) {}

  Value add(const AnyShardedView& view) { return append({view, view.element_type()}); }

  Extents shape(int id) const override {
    const Step& step = steps_[id];
    if (!step.operation) return step.view.sharding().global_shape();
    std::vector<Extents> shapes;
    for (const int input : step.inputs) shapes.push_back(shape(input));
    return step.operation->result_shape(shapes);
  }

  ElementType element_type(int id) const override { return steps_[id].type; }

  Value apply(OperationPtr operation, const std::vector<Value>& inputs) override {
    Step step{{}, {}, std::move(operation)};
    std::vector<ElementType> types;
    for (const Value& input : inputs) {
      step.inputs.push_back(input.id());
      types.push_back(input.element_type());
    }
    step.type = step.operation->result_type(types);
    return append(std::move(step));
  }

  Value ones(const Extents& shape, ElementType type) override {
    const AnyShardedView one =
        allocate("ones", like_.mesh, Extents(), empty_replicated(like_.mesh, 0),
                 {type, 0, like_.piece.memory, false, false, Order()}, Contents::uninitialized);
    Copier(one.space()).fill_with_identity(exec_, tensor_of(one).piece, ReduceOp::prod);
    return expand(add(one), shape);
  }

  Value identity_matrix(std::int64_t /*extent*/, ElementType /*type*/) override {
    throw Error("only a graph has an identity matrix");
  }

  /// The last step writes `into`, if that is given.
  AnyShardedView run(int id, const Into* into = nullptr) {
    Step& step = steps_[id];
    if (step.view.is_allocated()) return step.view;
    std::vector<AnyShardedView> inputs;
    for (const int input : step.inputs) inputs.push_back(run(input));
    return step.view = run_operation(exec_, step.operation, Fields(inputs), into);
  }

 private:
  struct Step {
    AnyShardedView view;
    ElementType type;
    OperationPtr operation{};
    std::vector<int> inputs{};
  };

  Value append(Step step) {
    steps_.push_back(std::move(step));
    return value(static_cast<int>(steps_.size()) - 1);
  }

  const Execution& exec_;
  const Tensor& like_;
  std::vector<Step> steps_;
};

AnyShardedView run_steps(const Execution& exec, const Composite& composite,
                         std::span<const AnyShardedView* const> inputs, const Into* into) {
  const Tensor& first = tensor_of(*inputs[0]);
  const auto steps = std::make_shared<Steps>(exec, first);
  std::vector<Value> values;
  for (const AnyShardedView* input : inputs) values.push_back(steps->add(*input));
  if (composite.reduces_first && first.sharding.has_partial()) {
    values[0] = steps->apply(clone_operation(false), {values[0]});
  }
  const int last = composite.steps(values).id();
  if (into != nullptr || !composite.keeps_sharding || !first.shape_known)
    return steps->run(last, into);
  const Into output = ostraka::into(allocate_like(first, first.sharding));
  steps->run(last, &output);
  return output.output;
}

}  // namespace

AnyShardedView run_operation(const Execution& exec, const Composite& composite,
                             std::span<const AnyShardedView* const> inputs, const Into* into) {
  if (inputs.empty()) throw ShardingError(composite.name + " needs an operand");
  CallArguments arguments(exec, Fingerprint() + composite.name);
  for (const AnyShardedView* input : inputs) arguments.reads(*input);
  if (into != nullptr) arguments.writes(into->output);
  return collectively(inputs[0]->mesh(), arguments, [&] {
    return with_origin(
        with_subject([&] { return composite.name + " of " + in_quotes(inputs[0]->label()); },
                     [&] { return run_steps(exec, composite, inputs, into); }),
        arguments);
  });
}

Value record(const Composite& composite, const std::vector<Value>& inputs) {
  if (inputs.empty()) throw ShardingError(composite.name + " needs an operand");
  return with_subject([&] { return composite.name; }, [&] { return composite.steps(inputs); });
}

}  // namespace ostraka::detail
