#include "kernels/types/conversions.hpp"
#include "ops/einsum_operation.hpp"
#include "plan/splits.hpp"
#include "plan/subscripts.hpp"
#include "program_writer.hpp"
#include "sharding/sharding_state.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka::detail {
namespace {

void require_defined_terms(const Sharding& sharding, ElementType type) {
  for (const Placement& placement : sharding.placements()) {
    if (!placement.is_partial() || can_reduce(type, placement.op())) continue;
    throw ShardingError(to_string(placement) + " is not defined for " + to_string(type));
  }
}

}  // namespace

std::string EinsumOperation::name() const {
  std::string text = "einsum '" + expression_ + "'";
  for (const int operand : label_list(conjugated_))
    text += " conj(" + std::to_string(operand) + ")";
  if (!options_.order.empty()) text += " order ";
  for (const auto& [a, b] : options_.order) {
    text += "(" + std::to_string(a) + "," + std::to_string(b) + ")";
  }
  if (options_.memory_limit) text += " memory_limit " + std::to_string(*options_.memory_limit);
  return text;
}

DimRule EinsumOperation::dim_rule(std::span<const Extents> input_shapes) const {
  return parse_subscripts(expression_, input_shapes);
}

ElementType EinsumOperation::result_type(std::span<const ElementType> input_types) const {
  const ElementType type = Operation::result_type(input_types);
  require_arithmetic(type);
  return type;
}

Shardings EinsumOperation::shardings(const Signature& signature) const {
  const ElementType type = result_type(signature.types);
  return {signature.inputs, plan(signature.inputs, signature.output, type, *signature.settings,
                                 signature.space, signature.policy)
                                .result()};
}

EinsumPlan EinsumOperation::plan(std::vector<Sharding> operands, std::optional<Sharding> output,
                                 ElementType type, const Settings& settings, Space space,
                                 MovePolicy policy) const {
  require_arithmetic(type);
  std::vector<Extents> shapes;
  for (const Sharding& operand : operands) {
    require_defined_terms(operand, type);
    shapes.push_back(operand.global_shape());
  }
  if (output) require_defined_terms(*output, type);
  // Terms of 16 bits would be rounded apart, so none come in or go out.
  const bool is_short = is_16_bit_float(type);
  if (is_short && output) output = without_partials(*output);
  EinsumPlan plan = plan_einsum({dim_rule(shapes), is_short ? Linearity::none : linearity(),
                                 operands, output, computed_as(type).bytes, options_,
                                 settings.workspace_bytes, settings.cost_model, space, policy});
  if (!is_short || !plan.result().has_partial()) return plan;
  return this->plan(std::move(operands), plan.result(), type, settings, space, policy);
}

void require_arithmetic(ElementType type) {
  if (is_among(computed_as(type), kinds::numbers)) return;
  throw ShardingError(
      "elements of type " + to_string(type) + " have no arithmetic; redistribute " +
      "into a View of a floating-point or complex type, i32 or i64, which converts them");
}

std::vector<std::string> describe_kernels(const EinsumPlan& plan, ElementType type, Space space) {
  std::vector<std::string> lines;
  for (const EinsumStep& step : plan.steps) {
    const LocalLabels local(step);
    const LabelExtents slice = narrowed(plan.problem.rule.extents, plan.slices);
    const LabelExtents panel = narrowed(slice, step.panels);
    LabelExtents widths = panel;
    const auto row_major = [&](const StepTensor& tensor) {
      const ShardingState& held = state_of(tensor.streamed() ? tensor.used : tensor.stored);
      DimArray extents{};
      for (int dim = 0; dim < held.dims(); ++dim) {
        const int label = tensor.labels[dim];
        extents[dim] = held.largest_extent(dim);
        if (label == no_label) continue;
        if (tensor.streamed()) extents[dim] = std::min(extents[dim], panel[label]);
        widths[label] = std::min(widths[label], state_of(tensor.used).largest_extent(dim));
      }
      return local.operand(type, tensor.labels, dense_strides(Order::right(held.dims()), extents));
    };
    ContractionShape shape;
    shape.has_b = step.inputs.size() == 2;
    shape.a = row_major(step.inputs[0]);
    if (shape.has_b) shape.b = row_major(step.inputs[1]);
    shape.c = row_major(step.result);
    for (const int label : local.labels()) shape.extents[shape.labels++] = widths[label];
    shape.space = space;
    lines.push_back(Contraction(shape).describe());
  }
  return lines;
}

}  // namespace ostraka::detail
