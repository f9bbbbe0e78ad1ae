// Each node's sharding, and the steps that compute it there.
#include <algorithm>

#include "lowering.hpp"
#include "ops/refit.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka::detail::compiled {
namespace {

/// How far ahead a node looks for the sharding that its result will end up in.
constexpr int lookahead = 4;

bool keeps_dims(const DimRule& rule, std::size_t input) {
  return std::ranges::equal(
      rule.inputs[input], rule.result,
      [](const DimRule::Dim& dim, int label) { return dim.label == label && !dim.broadcast; });
}

bool has_cuts_of(const Sharding& sharding, const Sharding& other) {
  return std::ranges::equal(
      sharding.placements(), other.placements(),
      [](const Placement& own, const Placement& its) { return !its.is_cut() || own == its; });
}

}  // namespace

int Lowering::provide(Copies& copies, const Sharding& sharding, const std::string& purpose,
                      Step::Timing timing) {
  const int source = nearest(plan_, copies, sharding);
  const Slot from = plan_.slots[source];
  if (from.sharding == sharding) return source;

  const Change change = change_between(from.sharding, sharding);
  const int slot = plan_.add_slot(from.label, sharding, from.type);
  if (change <= Change::sliced) plan_.slots[slot].base = from.base;
  plan_.steps.push_back({change <= Change::sliced ? Step::Kind::narrow : Step::Kind::move,
                         {source},
                         slot,
                         purpose,
                         change == Change::sent ? timing : Step::Timing::in_turn});
  copies.push_back(slot);
  return slot;
}

void Lowering::lower_node(int id) {
  const GraphNode& node = recording_.nodes[id];
  if (node.is_constraint()) {
    lower_constraint(id);
  } else if (node.operation) {
    lower_operation(id);
  } else if (!node.is_supplied()) {
    copies_[id] = {
        plan_.add_slot(recording_.reference(id), replicated(id), node.type, Slot::Home::constant)};
    plan_.slots.back().constant = node.kind;
  }
  if (node.is_whole_gradient) follow_forward_value(id);

  if (const auto pin = choices_.pins.find(id); pin != choices_.pins.end()) {
    std::vector<Placement> placements = sharding_of(id).placements();
    placements[choices_.axis] = pin->second;
    copies_[id] = {provide(copies_[id], {plan_.mesh.shape(), node.shape, placements},
                           "the batch dim that was set for " + recording_.reference(id))};
  }
  if (!choices_.batch.empty()) follow_batch(id);
}

void Lowering::lower_constraint(int id) {
  const GraphNode& node = recording_.nodes[id];
  Signature signature;
  for (const int input : node.inputs) signature.inputs.push_back(sharding_of(input));
  const Sharding target = node.operation->shardings(signature).result;
  if (node.inputs.size() == 1) {
    copies_[id] = {provide(copies_[node.inputs[0]], target, recording_.describe(id))};
    return;
  }
  const bool of_activation = recording_.nodes[node.inputs[1]].is_activation;
  copies_[id] = {provide(copies_[node.inputs[0]], target,
                         "gradient of " + recording_.reference(node.inputs[1]),
                         of_activation ? Step::Timing::early : Step::Timing::early_or_bucketed)};
}

/// An activation's gradient is reduced as soon as it is whole, and cut where the activation is.
/// Other gradients may stay as they are until they reach a variable, an activation that owns its
/// memory, or the far side of a `redistribute`, since more terms may join them on the way.
void Lowering::follow_forward_value(int id) {
  const int of = recording_.nodes[id].gradient_of;
  const GraphNode& forward = recording_.nodes[of];
  if (!forward.is_activation || !forward.operation || forward.is_constraint() ||
      forward.operation->may_alias()) {
    return;
  }
  const bool keeps_cuts = has_cuts_of(sharding_of(id), sharding_of(of));
  const int slot = provide(copies_[id], without_partials(sharding_of(keeps_cuts ? id : of)),
                           "gradient of " + recording_.reference(of), Step::Timing::early);
  copies_[id] = {slot};
}

std::optional<Sharding> Lowering::likely_sharding(int id) const {
  for (int ahead = 0; ahead < lookahead; ++ahead) {
    const int of = recording_.nodes[id].gradient_of;
    if (of >= 0 && !copies_[of].empty()) return without_partials(sharding_of(of));
    if (demand_.reads[id] != 1) break;
    if (goals_.contains(id)) return goals_.at(id);
    const int reader = demand_.reader[id];
    if (reader < 0) break;
    const std::vector<int>& inputs = recording_.nodes[reader].inputs;
    if (recording_.nodes[reader].is_constraint() ||
        recording_.nodes[reader].shape != recording_.nodes[id].shape ||
        !keeps_dims(recording_.dim_rule(reader), std::ranges::find(inputs, id) - inputs.begin())) {
      break;
    }
    id = reader;
  }
  return {};
}

void Lowering::lower_operation(int id) {
  const GraphNode& node = recording_.nodes[id];
  const auto* const piecewise = dynamic_cast<const PieceOperation*>(node.operation.get());
  const std::optional<Sharding> wanted = likely_sharding(id);
  Step step{Step::Kind::compute, {}, 0, recording_.describe(id)};
  if (std::ranges::any_of(node.inputs, [&](int input) { return holds_batch_[input]; }))
    step.settled_axes = only(choices_.axis);
  std::vector<Copies*> copies;
  for (int k = 0; k < std::ssize(node.inputs); ++k) {
    const bool is_gathered = step.settled_axes != 0 && must_be_whole(id, k);
    copies.push_back(is_gathered ? &made_whole(node.inputs[k], id) : &copies_[node.inputs[k]]);
    operands_[id].push_back(copies.back()->front());
  }

  Shardings shardings;
  // Once an operand has been sent, its new copy may suit the other operands too.
  for (int round = 0; round < 2; ++round) {
    shardings = choose_shardings(plan_, *node.operation, copies, wanted, step.settled_axes);
    const std::size_t steps = plan_.steps.size();
    step.inputs.clear();
    for (std::size_t k = 0; k < node.inputs.size(); ++k) {
      const int input = node.inputs[k];
      const Sharding& own = plan_.slots[copies[k]->front()].sharding;
      // An einsum streams, within the workspace, what nobody else reads and needs no reduction.
      const bool is_streamed = piecewise == nullptr && demand_.reads[input] == 1 &&
                               !own.has_partial() &&
                               change_between(own, shardings.inputs[k]) == Change::sent;
      step.inputs.push_back(is_streamed
                                ? copies[k]->front()
                                : provide(*copies[k], shardings.inputs[k],
                                          "operand " + std::to_string(k) + " of " + step.cause));
    }
    if (plan_.steps.size() == steps) break;
  }
  forget_old_gathers();

  step.result = plan_.add_slot(recording_.reference(id), shardings.result, node.type);
  if (node.operation->may_alias()) plan_.slots.back().base = plan_.slots[step.inputs[0]].base;
  step.operation = node.operation;
  step.node = id;
  if (piecewise != nullptr) {
    std::vector<ElementType> types;
    for (const int input : node.inputs) types.push_back(recording_.nodes[input].type);
    step.pieces = piecewise->piece_kernel(shardings, types, plan_.memory->space);
  }
  copies_[id] = {step.result};
  plan_.steps.push_back(std::move(step));
}

}  // namespace ostraka::detail::compiled
