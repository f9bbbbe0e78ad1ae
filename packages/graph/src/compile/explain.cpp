#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>

#include "bucket.hpp"
#include "comm/context.hpp"
#include "comm/mesh_state.hpp"
#include "executable.hpp"
#include "ops/plan_score.hpp"
#include "plan/planner.hpp"

namespace ostraka::detail::compiled {
namespace {

std::string placed(const Slot& slot) {
  return slot.label + " as " + to_string(slot.sharding.placements());
}

std::string change_text(const Sharding& from, const Sharding& to) {
  return to_string(from.global_shape()) + " from " + to_string(from.placements()) + " to " +
         to_string(to.placements());
}

/// If a rank had the largest piece of every slot, and each view shared its operand's memory.
double peak_bytes(const Plan& plan) {
  std::vector<Lifetime> lifetimes(plan.slots.size(), {0, plan.steps.size()});
  for (std::size_t at = 0; at < plan.steps.size(); ++at) {
    std::vector<int> used = plan.steps[at].inputs;
    used.push_back(plan.steps[at].result);
    for (const int slot : used) {
      const int base = plan.slots[slot].base;
      const bool is_pooled = plan.slots[base].home == Slot::Home::pool;
      lifetimes[base] = {is_pooled ? Bucket::bytes_of(plan.slots[base]) : 0,
                         std::min(lifetimes[base].first, at), at};
    }
  }
  auto bytes = static_cast<double>(place_in_arena(lifetimes));
  for (const Slot& slot : plan.slots) {
    if (slot.home == Slot::Home::port || slot.home == Slot::Home::bucket)
      bytes += static_cast<double>(Bucket::bytes_of(slot));
  }
  return bytes;
}

}  // namespace

std::string list_steps(const Plan& plan) {
  constexpr std::array verbs{"compute", "narrow ", "move   ", "start  ", "wait   "};
  std::string text;
  for (const Step& step : plan.steps) {
    const Slot& result = plan.slots[step.result];
    text += std::string("  ") + verbs[static_cast<int>(step.kind)] + " " + step.cause + ": ";
    for (std::size_t k = 0; k < step.inputs.size(); ++k) {
      text += (k == 0 ? "" : "; ") + placed(plan.slots[step.inputs[k]]);
    }
    text += " -> " + placed(result) + ", " + to_string(result.type) + " " +
            to_string(result.sharding.global_shape()) + "\n";
  }
  return text;
}

template <class Visit>
void Executable::for_each_move(const Visit& visit) const {
  const MeshState& mesh = state_of(plan_.mesh);
  const CostModel& model = plan_.mesh.settings().cost_model;
  const auto add = [&](const std::string& cause, const Sharding& from, const Sharding& to,
                       std::int64_t bytes) {
    Cost cost = detail::describe(MoveSpec{from, to, mesh.ranks, mesh.ranks, mesh.context->nodes(),
                                          model, Strategy::automatic, bytes})
                    .total;
    for (std::int64_t* count : {&cost.received, &cost.max_received})
      *count = saturating_multiply(*count, bytes);
    visit(cause + ": " + change_text(from, to), cost);
  };
  for (std::size_t at = 0; at < tasks_.size(); ++at) {
    const Step& step = plan_.steps[at];
    const Slot& source = plan_.slots[step.inputs[0]];
    if (step.kind == Step::Kind::move || step.kind == Step::Kind::start) {
      add(step.cause, source.sharding, plan_.slots[step.result].sharding, source.type.bytes);
    }
    if (!tasks_[at].kernel) continue;
    for (const ImplicitMove& move : tasks_[at].kernel->implicit_moves()) {
      const std::int64_t most = move.most_received;
      if (most == 0 && move.of != ImplicitMove::Of::rows) {
        add("within " + step.cause, move.from, move.to,
            move.element_bytes > 0 ? move.element_bytes : source.type.bytes);
      } else {
        visit("within " + step.cause + ": at most, for parts of " +
                  to_string(move.from.global_shape()),
              Cost{saturating_multiply(most, plan_.mesh.size()), most, 0,
                   static_cast<double>(most) / model.bandwidth_between_nodes});
      }
    }
  }
}

std::vector<Communication> Executable::communications() const {
  std::vector<Communication> list;
  for_each_move([&](const std::string& cause, const Cost& cost) {
    if (cost.received > 0) list.push_back({cause, cost.received});
  });
  return list;
}

std::string Executable::summary() const {
  Summary all;
  for_each_move([&](const std::string& /*cause*/, const Cost& cost) {
    all.seconds += cost.seconds;
    all.received_bytes += static_cast<double>(cost.max_received);
  });
  all.peak_bytes = peak_bytes(plan_);
  for (std::size_t at = 0; at < tasks_.size(); ++at) {
    if (!tasks_[at].kernel || plan_.steps[at].operation->may_alias()) continue;
    const Effort work = tasks_[at].kernel->effort(plan_.mesh.settings().cost_model);
    all.seconds += work.seconds;
    all.peak_bytes += static_cast<double>(work.scratch_bytes);
    all.add_step(plan_.steps[at].cause, work);
  }
  return all.text();
}

std::string Executable::explain() const {
  std::string text =
      summary() + "mesh: " + to_string(plan_.mesh) + "\nsteps:\n" + list_steps(plan_);
  text += "communication, in bytes received by all ranks:\n";
  std::int64_t total = 0;
  for (const auto& [cause, bytes] : communications()) {
    text += "  " + std::to_string(bytes) + "  " + cause + "\n";
    total = saturating_add(total, bytes);
  }
  return text + "  " + std::to_string(total) +
         "  in all\nbuffers on this rank: " + std::to_string(storage_.pool_bytes()) + " bytes\n";
}

}  // namespace ostraka::detail::compiled
