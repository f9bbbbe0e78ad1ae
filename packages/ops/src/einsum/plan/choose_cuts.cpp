#include "choose_cuts.hpp"

#include <algorithm>
#include <utility>

#include "axis_choice.hpp"
#include "ops/plan_score.hpp"
#include "sharding/balance.hpp"
#include "sharding/sharding_state.hpp"

namespace ostraka::detail {
namespace {

/// Up to so many combinations are all tried; beyond, one axis changes at a time.
constexpr double most_combinations = 2000;

class CutSearch {
 public:
  CutSearch(const EinsumProblem& problem, const Sharding* output, const EinsumStep& step)
      : problem_(problem),
        output_(output),
        step_(step),
        grid_(state_of(step.inputs[0].stored).grid) {
    for (const StepTensor& input : step.inputs) operands_.push_back(input.stored);
  }

  EinsumStep best() {
    consider(own_choices(0));
    const auto stays = [](const StepTensor& tensor) { return tensor.change == Change::none; };
    if (best_ && best_->score.is_ordinary() && stays(best_->step.result) &&
        std::all_of(best_->step.inputs.begin(), best_->step.inputs.end(), stays)) {
      return best_->step;
    }
    double combinations = 1;
    for (int axis = 0; axis < grid_.axes; ++axis) {
      // An axis of size 1 costs nothing, and only tells how the result is spelled.
      options_.push_back(grid_.size[axis] == 1 ? AxisChoices{own_choices(0)[axis]}
                                               : list_choices(problem_, step_, output_, axis));
      combinations *= static_cast<double>(options_.back().size());
    }
    AxisChoices choices(grid_.axes);
    if (combinations <= most_combinations) {
      try_all(choices, 0);
    } else {
      descend(choices);
      for (int first = 0; first < std::ssize(step_.inputs); ++first) descend(own_choices(first));
      for (int axis = 0; output_ != nullptr && axis < grid_.axes; ++axis) {
        if (grid_.size[axis] > 1) choices[axis] = choice_of_output(step_, *output_, axis);
      }
      if (output_ != nullptr) descend(choices);
    }
    return best_.value().step;
  }

 private:
  struct Candidate {
    EinsumStep step;
    PlanScore score;
  };

  /// On each axis, what input `first` has there, or else what the other one has.
  AxisChoices own_choices(int first) const {
    AxisChoices choices(grid_.axes);
    for (int axis = 0; axis < grid_.axes; ++axis) {
      AxisChoice& choice = choices[axis];
      for (const int input : {first, static_cast<int>(step_.inputs.size()) - 1 - first}) {
        if (choice == AxisChoice{}) choice = choice_of_input(problem_, step_, input, axis);
      }
      const bool has_sizes = choice.placement.kind() == Placement::Kind::sizes;
      if (has_sizes && grid_.size[axis] == 1) choice.placement = Shard{0};
    }
    return choices;
  }

  void try_all(AxisChoices& choices, int axis) {
    if (axis == grid_.axes) return static_cast<void>(consider(choices));
    for (const AxisChoice& option : options_[axis]) {
      choices[axis] = option;
      try_all(choices, axis + 1);
    }
  }

  void descend(AxisChoices choices) {
    std::optional<PlanScore> current = consider(choices);
    for (bool improved = true; std::exchange(improved, false);) {
      for (int axis = 0; axis < grid_.axes; ++axis) {
        for (const AxisChoice& option : options_[axis]) {
          AxisChoices changed = choices;
          changed[axis] = option;
          const std::optional<PlanScore> score = consider(changed);
          if (!score || (current && !(*score < *current))) continue;
          current = score;
          choices = std::move(changed);
          improved = true;
        }
      }
    }
  }

  /// No score if the choices make no valid sharding.
  std::optional<PlanScore> consider(const AxisChoices& choices) {
    EinsumStep step = step_;
    try {
      for (int input = 0; input < std::ssize(step.inputs); ++input) {
        step.inputs[input].used = input_sharding(step_, input, choices);
      }
      step.result.used = result_sharding(problem_, step_, choices);
    } catch (const ShardingError&) {
      return std::nullopt;
    }
    const PlanScore score = rate(step, choices);
    if (!best_ || score < best_->score) best_ = {std::move(step), score};
    return score;
  }

  /// Without an output, the result stays as it is computed, unless its terms would be too large.
  Sharding stored_result(const EinsumStep& step, const PlanScore& inputs) const {
    if (output_ != nullptr) return *output_;
    const Sharding& used = step.result.used;
    if ((problem_.policy.only_if_needed && !inputs.sends()) ||
        !is_oversized(used, operands_, problem_.element_bytes, problem_.workspace_bytes)) {
      return used;
    }
    return spread_over(used, partial_axes(used) & ~problem_.policy.settled_axes);
  }

  /// Also notes each tensor's change, and where the result is stored.
  PlanScore rate(EinsumStep& step, const AxisChoices& choices) const {
    PlanScore score({problem_.model, problem_.space}, problem_.policy);
    const std::int64_t bytes = problem_.element_bytes;
    for (StepTensor& input : step.inputs)
      input.change = score.add_move(input.stored, input.used, bytes).change;
    StepTensor& result = step.result;
    result.stored = stored_result(step, score);
    result.change = score.add_move(result.used, result.stored, bytes).change;
    if (result.change == Change::sliced) result.change = Change::copied;

    for (int axis = 0; axis < grid_.axes; ++axis) {
      if (choices[axis].label != no_label && all_replicate(axis)) ++score.needless_cuts;
    }
    if (output_ == nullptr) {  // Someone will have to reduce it.
      score.add_bytes((grid_.count(partial_axes(result.stored)) - 1) *
                      static_cast<double>(result.stored.elements()) / grid_.positions *
                      static_cast<double>(bytes));
    }
    score.add_work(effort_of(problem_, step, problem_.policy.settled_axes));
    return score;
  }

  bool all_replicate(int axis) const {
    const auto copies = [&](const Sharding& s) { return s.placements()[axis].is_replicate(); };
    return (output_ == nullptr || copies(*output_)) && copies(step_.inputs.front().stored) &&
           copies(step_.inputs.back().stored);
  }

  const EinsumProblem& problem_;
  const Sharding* output_;
  const EinsumStep& step_;
  Grid grid_;
  std::vector<Sharding> operands_;
  std::vector<AxisChoices> options_;  ///< For each axis.
  std::optional<Candidate> best_;
};

}  // namespace

Effort effort_of(const EinsumProblem& problem, const EinsumStep& step, unsigned ignored_axes) {
  double products = extent_product(input_labels(step), problem.rule.extents), imbalance = 1;
  LabelSet counted = 0;
  for (const StepTensor& input : step.inputs) {
    const ShardingState& state = state_of(input.used);
    for (int dim = 0; dim < state.dims() && products > 0; ++dim) {
      if (state.cuts[dim].empty() || has_label(counted, input.labels[dim])) continue;
      counted |= label_bit(input.labels[dim]);
      const double share = static_cast<double>(longest_extent(input.used, dim)) /
                           static_cast<double>(state.shape[dim]);
      products *= share;
      if ((state.cutting_axes[dim] & ignored_axes) == 0)
        imbalance *= share * state.grid.count(state.cutting_axes[dim]);
    }
  }
  return {2 * products / Rates(problem.model, problem.space).flops, imbalance};
}

void choose_cuts(const EinsumProblem& problem, const Sharding* output, EinsumStep& step) {
  step = CutSearch(problem, output, step).best();
}

}  // namespace ostraka::detail
