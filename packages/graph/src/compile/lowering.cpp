// The ends of a program: its ports, the steps that write them, and what those do not need.
#include "lowering.hpp"

#include <algorithm>
#include <ostraka/ops/detail/math_records.hpp>

#include "ops/einsum_operation.hpp"
#include "ops/guard.hpp"
#include "view/describe.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka::detail::compiled {
namespace {

/// The identity, with a kernel that applies alpha and beta. An einsum takes no 16-bit floats.
OperationPtr copy_operation(ElementType type) {
  if (type.kind == ElementKind::float16 || type.kind == ElementKind::bfloat16) {
    return math::elementwise_record(math::find_function("mul"), {math::Slot(), math::Slot(1)});
  }
  return std::make_shared<EinsumOperation>("...->...");
}

}  // namespace

void lower(Plan& plan, const Recording& recording, const Choices& choices) {
  Lowering(plan, recording, choices).run();
}

Lowering::Lowering(Plan& plan, const Recording& recording, const Choices& choices)
    : plan_(plan),
      recording_(recording),
      choices_(choices),
      demand_(recording),
      copies_(recording.size()),
      holds_batch_(recording.size()) {}

void Lowering::run() {
  for (int id = 0; id < recording_.size(); ++id) {
    const GraphNode& node = recording_.nodes[id];
    if (!node.is_supplied()) continue;
    port_of_[id] = static_cast<int>(plan_.ports.size());
    const Sharding unlisted = node.state_of >= 0 ? sharding_of(node.state_of) : replicated(id);
    copies_[id] = {add_port(node.name, id, listed(node.name, id).value_or(unlisted))};
  }
  for (const auto& [name, id] : recording_.outputs) {
    if (const auto sharding = listed(name, id)) goals_[id] = *sharding;
  }
  for (const auto& update : recording_.updates) goals_[update.node] = sharding_of(update.target);

  for (int id = 0; id < recording_.size(); ++id) {
    if (!demand_.is_needed[id]) continue;
    with_subject([&] { return recording_.describe(id); }, [&] { lower_node(id); });
  }
  store_outputs();
  store_updates();
  drop_dead_steps();
  apply_guard();
}

Sharding Lowering::replicated(int id) const {
  const MeshShape& mesh = plan_.mesh.shape();
  return {mesh, recording_.nodes[id].shape, std::vector<Placement>(mesh.axes())};
}

std::optional<Sharding> Lowering::listed(const std::string& name, int id) const {
  const auto found = choices_.ports.find(name);
  if (found == choices_.ports.end()) return {};
  return with_subject([&] { return in_quotes(name); },
                      [&] {
                        return Sharding(plan_.mesh.shape(), recording_.nodes[id].shape,
                                        found->second.placements);
                      });
}

int Lowering::add_port(const std::string& name, int id, const Sharding& sharding) {
  const int slot = plan_.add_slot(name, sharding, recording_.nodes[id].type, Slot::Home::port);
  plan_.ports.push_back({name, slot});
  return slot;
}

void Lowering::store_outputs() {
  for (const auto& [name, id] : recording_.outputs) {
    const Sharding sharding = listed(name, id).value_or(without_partials(sharding_of(id)));
    const std::string cause = "output " + name;
    const int source = provide(copies_[id], sharding, cause, Step::Timing::early_or_bucketed);
    plan_.steps.push_back({Step::Kind::move, {source}, add_port(name, id, sharding), cause});
    plan_.steps.back().is_store = plan_.ports.back().is_written = true;
  }
}

int Lowering::provide_for_store(int id, const Sharding& sharding, const std::string& cause) {
  const int source = provide(copies_[id], sharding, cause, Step::Timing::early_or_bucketed);
  const auto overwrites_it = [&](const Port& port) {
    return port.is_written && port.slot == plan_.slots[source].base;
  };
  if (std::ranges::none_of(plan_.ports, overwrites_it)) return source;
  const int saved = plan_.add_slot(plan_.slots[source].label, sharding, plan_.slots[source].type);
  plan_.steps.push_back({Step::Kind::move, {source}, saved, cause});
  return saved;
}

void Lowering::store_updates() {
  for (const auto& update : recording_.updates)
    plan_.ports[port_of_.at(update.target)].is_written = true;
  for (const auto& [id, port] : port_of_) {
    if (recording_.nodes[id].state_of >= 0) plan_.ports[port].is_written = true;
  }
  std::vector<Step> stores;
  for (const auto& update : recording_.updates) {
    const int target = plan_.ports[port_of_.at(update.target)].slot;
    const Slot port = plan_.slots[target];
    Step store{Step::Kind::move, {}, target, "update of " + port.label};
    store.inputs = {provide_for_store(update.node, port.sharding, store.cause)};
    store.is_store = true;
    store.alpha = update.alpha;
    store.beta = update.beta;
    store.operation =
        update.operation || store.is_plain() ? update.operation : copy_operation(port.type);
    if (store.operation) store.kind = Step::Kind::compute;
    if (!update.operation) {
      stores.push_back(std::move(store));
      continue;
    }
    store.inputs.insert(store.inputs.begin(), target);
    for (const int input : update.further_inputs) {
      store.inputs.push_back(recording_.nodes[input].state_of >= 0
                                 ? plan_.ports[port_of_.at(input)].slot
                                 : provide_for_store(input, replicated(input), store.cause));
    }
    // The last weights have their gradients first.
    stores.insert(stores.begin(), std::move(store));
  }
  plan_.steps.insert(plan_.steps.end(), stores.begin(), stores.end());
}

void Lowering::drop_dead_steps() {
  std::vector<bool> is_read(plan_.slots.size());
  for (auto step = plan_.steps.rbegin(); step != plan_.steps.rend(); ++step) {
    if (!step->is_store && !is_read[step->result]) continue;
    for (const int input : step->inputs) is_read[input] = true;
  }
  std::erase_if(plan_.steps,
                [&](const Step& step) { return !step.is_store && !is_read[step.result]; });
}

/// Each forward operation is judged as if it were called on Views.
void Lowering::apply_guard() const {
  for (const Step& step : plan_.steps) {
    if (step.node < 0 || recording_.nodes[step.node].is_backward) continue;
    const BlankCall blank(plan_, *step.operation, operands_.at(step.node));
    try {
      enforce_guard(*step.operation, *step.operation->kernel(blank.call()), blank.call());
    } catch (const ImplicitRedistribution& error) {
      throw ImplicitRedistribution("compile: " + step.cause + ": " + error.what());
    }
  }
}

}  // namespace ostraka::detail::compiled
