#include "axis_choice.hpp"

#include <algorithm>

namespace ostraka::detail {
namespace {

AxisChoice choice_of_cut(const EinsumStep& step, const std::vector<int>& labels,
                         const Placement& placement) {
  const int label = placement.is_cut() ? labels[placement.dim()] : no_label;
  if (label == no_label) return {};
  // A rank's part of a diagonal has one stride only if its indices are consecutive.
  const bool has_gaps = placement.kind() == Placement::Kind::block_cyclic ||
                        placement.kind() == Placement::Kind::strided;
  for (const StepTensor& input : step.inputs) {
    if (has_gaps && std::count(input.labels.begin(), input.labels.end(), label) > 1) return {};
  }
  return {label, -1, placement.with_dim(0)};
}

/// The dim that carries a label's cuts, or -1. The other dims of a diagonal stay whole.
int carrier_dim(const StepTensor& input, int label) {
  for (const Placement& placement : input.stored.placements()) {
    if (placement.is_cut() && input.labels[placement.dim()] == label) return placement.dim();
  }
  const auto found = std::find(input.labels.begin(), input.labels.end(), label);
  return found == input.labels.end() ? -1 : static_cast<int>(found - input.labels.begin());
}

}  // namespace

AxisChoice choice_of_input(const EinsumProblem& problem, const EinsumStep& step, int input,
                           int axis) {
  const Placement& placement = step.inputs[input].stored.placements()[axis];
  if (!placement.is_partial()) return choice_of_cut(step, step.inputs[input].labels, placement);
  const bool additive = placement.op() == ReduceOp::sum || placement.op() == ReduceOp::avg;
  if (!additive || problem.linearity != Linearity::in_each) return {};
  return {no_label, input, placement};
}

AxisChoice choice_of_output(const EinsumStep& step, const Sharding& output, int axis) {
  return choice_of_cut(step, step.result.labels, output.placements()[axis]);
}

AxisChoices list_choices(const EinsumProblem& problem, const EinsumStep& step,
                         const Sharding* output, int axis) {
  AxisChoices choices;
  const auto add = [&](const AxisChoice& choice) {
    const bool is_new = std::find(choices.begin(), choices.end(), choice) == choices.end();
    if (is_new && choice != AxisChoice{}) choices.push_back(choice);
  };
  for (int input = 0; input < std::ssize(step.inputs); ++input) {
    add(choice_of_input(problem, step, input, axis));
  }
  if (output != nullptr) add(choice_of_output(step, *output, axis));
  for (const int label : label_list(input_labels(step))) add({label, -1, Shard{0}});
  choices.emplace_back();
  return choices;
}

Sharding input_sharding(const EinsumStep& step, int input, const AxisChoices& choices) {
  const StepTensor& tensor = step.inputs[input];
  std::vector<Placement> placements;
  for (const AxisChoice& choice : choices) {
    Placement& placement = placements.emplace_back();
    const int dim = choice.label == no_label ? -1 : carrier_dim(tensor, choice.label);
    if (dim >= 0) placement = choice.placement.with_dim(dim);
    if (choice.partial_input == input) placement = choice.placement;
  }
  if (placements == tensor.stored.placements()) return tensor.stored;
  return {tensor.stored.mesh_shape(), tensor.stored.global_shape(), std::move(placements)};
}

Sharding result_sharding(const EinsumProblem& problem, const EinsumStep& step,
                         const AxisChoices& choices) {
  const std::vector<int>& labels = step.result.labels;
  std::vector<Placement> placements;
  for (const AxisChoice& choice : choices) {
    Placement& placement = placements.emplace_back(choice.placement);
    if (choice.label == no_label) continue;
    const auto found = std::find(labels.begin(), labels.end(), choice.label);
    placement = found == labels.end() ? Partial() : placement.with_dim(found - labels.begin());
  }
  Extents shape;
  for (const int label : labels) shape.push_back(problem.rule.extents[label]);
  return {step.inputs[0].stored.mesh_shape(), shape, std::move(placements)};
}

}  // namespace ostraka::detail
