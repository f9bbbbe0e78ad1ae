// What a plan costs, in numbers and in words.
#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <sstream>

#include "contraction_order.hpp"
#include "ops/plan_score.hpp"
#include "sharding/balance.hpp"
#include "splits.hpp"

namespace ostraka::detail {
namespace {

std::int64_t saturated(double number) {
  return number < 0x1p63 ? static_cast<std::int64_t>(number)
                         : std::numeric_limits<std::int64_t>::max();
}

/// Slices of a label that something lacks do it all over again.
double slice_repeats(const EinsumPlan& plan, LabelSet labels) {
  return count_parts(plan.slices, plan.problem.rule.extents, ~labels);
}

double flops_of(const EinsumPlan& plan, const EinsumStep& step) {
  return step_flops(input_labels(step), label_set(step.result.labels), plan.problem.rule.extents) *
         slice_repeats(plan, input_labels(step));
}

Cost cost_of(const EinsumPlan& plan, const EinsumStep& step, const StepTensor& tensor) {
  if (!tensor.streamed()) return {};
  const EinsumProblem& problem = plan.problem;
  const bool is_result = &tensor == &step.result;
  Cost cost = redistribute_cost(is_result ? tensor.used : tensor.stored,
                                is_result ? tensor.stored : tensor.used, problem.element_bytes, {},
                                problem.model);
  const std::int64_t repeats = count_moves(plan, step, tensor);
  cost.received = saturating_multiply(cost.received, repeats);
  cost.max_received = saturating_multiply(cost.max_received, repeats);
  cost.seconds *= static_cast<double>(repeats);
  return cost;
}

Effort effort_in_all_slices(const EinsumPlan& plan, const EinsumStep& step) {
  Effort effort = effort_of(plan.problem, step);
  effort.seconds *= slice_repeats(plan, input_labels(step));
  return effort;
}

EinsumCost cost_with_summary(const EinsumPlan& plan, Summary& summary) {
  const std::int64_t bytes = plan.problem.element_bytes;
  EinsumCost total;
  for (const EinsumStep& step : plan.steps) {
    total.flops = saturating_add(total.flops, saturated(flops_of(plan, step)));
    const auto add = [&](const StepTensor& tensor) {
      const Cost cost = cost_of(plan, step, tensor);
      total.received = saturating_add(total.received, cost.received);
      total.seconds += cost.seconds;
      summary.received_bytes += static_cast<double>(cost.max_received) * static_cast<double>(bytes);
    };
    std::for_each(step.inputs.begin(), step.inputs.end(), add);
    add(step.result);
    const Effort work = effort_in_all_slices(plan, step);
    total.seconds += work.seconds;
    summary.add_step("step " + std::to_string(&step - plan.steps.data() + 1), work);
  }
  total.peak_bytes = saturating_add(plan.intermediate_bytes, plan.panel_bytes);
  std::vector<Sharding> tensors = plan.problem.operands;
  tensors.push_back(plan.result());
  for (const Sharding& tensor : tensors)
    total.peak_bytes = saturating_add(total.peak_bytes, most_elements(tensor) * bytes);
  summary.seconds = total.seconds;
  summary.peak_bytes = static_cast<double>(total.peak_bytes);
  return total;
}

std::string tensor_name(const EinsumPlan& plan, int id) {
  const int step = id - static_cast<int>(plan.problem.operands.size());
  if (step < 0) return "operand " + std::to_string(id);
  return step + 1 == std::ssize(plan.steps) ? "the result" : "product " + std::to_string(step + 1);
}

std::string describe_splits(const DimRule& rule, const Splits& splits, const LabelExtents& widths) {
  std::string text = std::to_string(saturated(count_parts(splits, widths)));
  for (const Split& split : splits) {
    text += ", " + label_name(rule, split.label) + " by " + std::to_string(split.width);
  }
  return text;
}

void explain_tensor(std::ostream& out, const EinsumPlan& plan, const EinsumStep& step,
                    const StepTensor& tensor) {
  const bool is_result = &tensor == &step.result;
  const Sharding& before = is_result ? tensor.used : tensor.stored;
  const Sharding& after = is_result ? tensor.stored : tensor.used;
  out << "  " << tensor_name(plan, tensor.id) << ": " << to_string(before.global_shape()) << " as ";
  if (tensor.change == Change::none) {
    out << tensor.stored.placements() << ", stays\n";
  } else if (tensor.change == Change::sliced) {
    out << before.placements() << ", read in place as " << after.placements() << '\n';
  } else {
    out << before.placements() << ", moves to " << after.placements() << "; "
        << cost_of(plan, step, tensor).received << " elements received\n";
  }
}

}  // namespace

std::int64_t count_moves(const EinsumPlan& plan, const EinsumStep& step, const StepTensor& tensor) {
  const LabelExtents slice = narrowed(plan.problem.rule.extents, plan.slices);
  return saturated(slice_repeats(plan, label_set(tensor.labels)) *
                   count_repeats(tensor, step.panels, slice));
}

EinsumCost einsum_cost(const EinsumPlan& plan) {
  Summary unused;
  return cost_with_summary(plan, unused);
}

Effort effort_of(const EinsumPlan& plan) {
  double busiest = 0, even = 0;
  for (const EinsumStep& step : plan.steps) {
    const Effort work = effort_in_all_slices(plan, step);
    busiest += work.seconds;
    even += work.seconds / work.imbalance;
  }
  return {busiest, even > 0 ? busiest / even : 1, plan.intermediate_bytes};
}

std::string explain(const EinsumPlan& plan, const std::vector<std::string>& kernels,
                    const std::string& title) {
  Summary summary;
  const EinsumCost cost = cost_with_summary(plan, summary);
  const DimRule& rule = plan.problem.rule;
  const LabelExtents& extents = rule.extents;
  std::ostringstream out;
  out << summary.text() << title << "mesh: " << plan.result().mesh_shape() << '\n';
  if (!plan.slices.empty())
    out << "slices: " << describe_splits(rule, plan.slices, extents) << '\n';
  for (std::size_t number = 0; number < plan.steps.size(); ++number) {
    const EinsumStep& step = plan.steps[number];
    out << "step " << number + 1 << ": " << label_names(rule, step.inputs[0].labels);
    if (step.inputs.size() == 2) out << ',' << label_names(rule, step.inputs[1].labels);
    out << "->" << label_names(rule, step.result.labels) << ", " << saturated(flops_of(plan, step))
        << " flops\n";
    for (const StepTensor& input : step.inputs) explain_tensor(out, plan, step, input);
    explain_tensor(out, plan, step, step.result);
    if (!step.panels.empty()) {
      out << "  panels: " << describe_splits(rule, step.panels, narrowed(extents, plan.slices))
          << '\n';
    }
    out << "  kernel: " << kernels[number] << '\n';
  }
  out.precision(3);
  out << "cost: " << cost.flops << " flops, " << cost.received << " elements received, "
      << cost.seconds << " s by the model\npeak memory: " << cost.peak_bytes
      << " bytes a rank, with " << plan.intermediate_bytes << " of intermediates and "
      << plan.panel_bytes << " of panels\n";
  return out.str();
}

}  // namespace ostraka::detail
