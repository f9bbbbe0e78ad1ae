// Data parallelism: the batch stays cut along its axis, and what meets it is made whole there.
#include <algorithm>

#include "lowering.hpp"
#include "sharding/balance.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka::detail::compiled {

const Placement& Lowering::on_batch_axis(int id) const {
  return sharding_of(id).placements()[choices_.axis];
}

std::vector<int> Lowering::batch_labels(int id, const DimRule& rule) const {
  std::vector<int> labels;
  const std::vector<int>& inputs = recording_.nodes[id].inputs;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (holds_batch_[inputs[k]])
      labels.push_back(rule.inputs[k][on_batch_axis(inputs[k]).dim()].label);
  }
  return labels;
}

bool Lowering::must_be_whole(int id, int operand) const {
  const int input = recording_.nodes[id].inputs[operand];
  const Placement& placement = on_batch_axis(input);
  if (holds_batch_[input] || placement.is_replicate()) return false;
  const DimRule rule = recording_.dim_rule(id);
  if (placement.is_partial()) return rule.indexed == 0;
  const DimRule::Dim& dim = rule.inputs[operand][placement.dim()];
  const bool is_indexed = rule.is_coupled(dim.label) && (rule.indexed >> dim.label & 1U) != 0;
  return !is_indexed &&
         (dim.broadcast || std::ranges::count(batch_labels(id, rule), dim.label) == 0);
}

Copies& Lowering::made_whole(int input, int reader) {
  const bool is_backward = recording_.nodes[reader].is_backward;
  const auto recent = std::ranges::find_if(gathered_, [&](const Gathered& one) {
    return one.node == input && one.is_backward == is_backward;
  });
  if (recent != gathered_.end()) return recent->copies;
  const Sharding whole = with_placement(sharding_of(input), only(choices_.axis), Replicate());
  const std::string cause = recording_.reference(input) + " for " + recording_.describe(reader);
  // An activation's copy is kept for all of its readers, and a weight's is not.
  Copies unkept = copies_[input];
  const int slot = recording_.nodes[input].is_activation
                       ? provide(copies_[input], whole, cause)
                       : provide(unkept, whole, cause, Step::Timing::ahead);
  return gathered_.emplace_back(Gathered{input, is_backward, {slot}}).copies;
}

void Lowering::forget_old_gathers() {
  constexpr std::size_t kept = 2;  // Such as a weight and its bias.
  while (gathered_.size() > kept) gathered_.pop_front();
}

void Lowering::restore_batch_cut(int id, int dim) {
  copies_[id] = {provide(copies_[id],
                         with_placement(sharding_of(id), only(choices_.axis), Shard(dim)),
                         "the batch cut of " + recording_.reference(id))};
}

void Lowering::follow_batch(int id) {
  const GraphNode& node = recording_.nodes[id];
  const int of =
      node.gradient_of >= 0 && !copies_[node.gradient_of].empty() ? node.gradient_of : -1;
  if (choices_.batch.contains(id) || choices_.pins.contains(id)) {
    holds_batch_[id] = on_batch_axis(id).is_cut();
  } else if (of >= 0) {
    follow_batch_backward(id, of);
  } else if (node.is_constraint()) {
    holds_batch_[id] = holds_batch_[node.inputs[0]] && on_batch_axis(id).is_cut();
  } else if (node.operation) {
    const DimRule rule = recording_.dim_rule(id);
    const std::vector<int> labels = batch_labels(id, rule);
    const auto is_batch = [&](int label) { return std::ranges::count(labels, label) > 0; };
    const auto dim = std::ranges::find_if(rule.result, is_batch);
    const Placement& placement = on_batch_axis(id);
    if (dim != rule.result.end() &&
        !(placement.is_cut() && is_batch(rule.result[placement.dim()]))) {
      restore_batch_cut(id, static_cast<int>(dim - rule.result.begin()));
    }
    const auto regroups_it = [&](const DimRule::Regrouping& group) {
      return std::ranges::any_of(group.from, is_batch);
    };
    holds_batch_[id] =
        on_batch_axis(id).is_cut() &&
        (dim != rule.result.end() || std::ranges::any_of(rule.regroupings, regroups_it));
  }
}

void Lowering::follow_batch_backward(int id, int of) {
  const Placement forward = on_batch_axis(of), own = on_batch_axis(id);
  if (holds_batch_[of]) {
    if (!own.is_cut() || own.dim() != forward.dim()) {
      const bool is_whole =
          std::ranges::all_of(sharding_of(id).placements(), &Placement::is_replicate);
      is_whole ? void(copies_[id] = {provide(copies_[id], without_partials(sharding_of(of)),
                                             "gradient of " + recording_.reference(of))})
               : restore_batch_cut(id, forward.dim());
    }
    holds_batch_[id] = true;
  } else if (recording_.nodes[of].is_supplied() && forward.is_cut() && own.is_partial()) {
    // A term is as large as the whole weight, so it does not wait for the others.
    copies_[id] = {provide(copies_[id], without_partials(sharding_of(of)),
                           "gradient of " + recording_.reference(of),
                           Step::Timing::early_or_bucketed)};
  }
}

}  // namespace ostraka::detail::compiled
