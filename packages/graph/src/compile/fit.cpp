#include "fit.hpp"

#include <algorithm>
#include <tuple>

#include "ops/guard.hpp"
#include "ops/plan_score.hpp"
#include "sharding/balance.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka::detail::compiled {
namespace {

/// What an operation's own kernel would compute in, after any moves that it makes by itself.
Shardings working_shardings(const Plan& plan, const Operation& operation,
                            const std::vector<int>& inputs, const std::optional<Sharding>& wanted,
                            Axes settled_axes) {
  Signature signature{
      {}, {}, wanted, &plan.mesh.settings(), plan.memory->space, {is_guarded(), settled_axes}};
  for (const int slot : inputs) {
    signature.inputs.push_back(plan.slots[slot].sharding);
    signature.types.push_back(plan.slots[slot].type);
  }
  Shardings shardings = operation.shardings(signature);
  if (dynamic_cast<const PieceOperation*>(&operation) != nullptr) return shardings;

  BlankCall blank(plan, operation, inputs);
  const ElementType type = operation.result_type(signature.types);
  if (wanted) {
    blank.output = into(AnyShardedView(blank_tensor(plan, "result", *wanted, type)));
  }
  const std::unique_ptr<Kernel> kernel = operation.kernel(blank.call(signature.policy));
  for (const ImplicitMove& move : kernel->implicit_moves()) {
    if (move.of == ImplicitMove::Of::input) shardings.inputs[move.input] = move.to;
    // Terms that would be too large are left to the kernel, which reduces them panel by panel.
    if (move.of == ImplicitMove::Of::result &&
        !((partial_axes(move.from) & ~settled_axes) != 0 &&
          is_oversized(move.from, signature.inputs, type.bytes,
                       plan.mesh.settings().workspace_bytes))) {
      shardings.result = move.from;
    }
  }
  return shardings;
}

/// The inputs' moves and idle time; and with the result's later move, and whether there is one.
struct FitScore {
  bool is_unbeatable() const { return now.is_unbeatable() && !changes_later; }
  bool operator<(const FitScore& other) const {
    const auto key = [](const FitScore& one) {
      return std::tuple(!one.now.is_ordinary(), one.in_all.seconds(), one.changes_later);
    };
    return key(*this) < key(other);
  }

  PlanScore now, in_all;
  bool changes_later = false;
};

FitScore score_of(const Plan& plan, const Operation& operation, const Shardings& shardings,
                  const std::vector<Copies*>& inputs, const std::optional<Sharding>& wanted,
                  Axes settled_axes) {
  const Rates rates(plan.mesh.settings().cost_model, plan.memory->space);
  PlanScore now(rates, {is_guarded(), settled_axes});
  std::vector<ElementType> types;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const Slot& source = plan.slots[nearest(plan, *inputs[k], shardings.inputs[k])];
    now.add_move(source.sharding, shardings.inputs[k], types.emplace_back(source.type).bytes);
  }
  const ElementType type = operation.result_type(types);
  if (!operation.may_alias())
    now.add_idle_time(effort_of_pass(shardings, types, type, rates, settled_axes));
  FitScore score{now, now};
  const Sharding goal = wanted ? *wanted : without_partials(shardings.result);
  score.changes_later =
      score.in_all.add_move(shardings.result, goal, type.bytes).change != Change::none;
  return score;
}

}  // namespace

int nearest(const Plan& plan, const Copies& copies, const Sharding& sharding) {
  return *std::ranges::min_element(copies, {}, [&](int slot) {
    const Sharding& held = plan.slots[slot].sharding;
    const ChangeEstimate estimate = estimate_change(held, sharding);
    return std::tuple(estimate.change, estimate.received, held != sharding);
  });
}

Shardings choose_shardings(const Plan& plan, const Operation& operation,
                           const std::vector<Copies*>& inputs, std::optional<Sharding> wanted,
                           Axes settled_axes) {
  std::vector<int> chosen;
  for (const Copies* copies : inputs) chosen.push_back(copies->front());
  Shardings best = working_shardings(plan, operation, chosen, {}, settled_axes);
  for (int axis = 0; wanted && axis < plan.mesh.shape().axes(); ++axis) {
    if (!contains(settled_axes, axis)) continue;
    const Placement& settled = best.result.placements()[axis];
    if (settled.kind() == Placement::Kind::sizes && wanted->placements()[axis] != settled) {
      wanted.reset();
    } else {
      wanted = with_placement(*wanted, only(axis), settled);
    }
  }
  FitScore least = score_of(plan, operation, best, inputs, wanted, settled_axes);

  const auto consider = [&](std::vector<int> slots, const std::optional<Sharding>& output) {
    if (least.is_unbeatable()) return;
    Shardings candidate;
    try {
      candidate = working_shardings(plan, operation, slots, output, settled_axes);
    } catch (const ShardingError&) {
      return;  // A `view`, say, takes only some shardings.
    }
    const FitScore score = score_of(plan, operation, candidate, inputs, wanted, settled_axes);
    if (!(score < least)) return;
    least = score;
    best = std::move(candidate);
    chosen = std::move(slots);
  };
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    for (const int copy : std::span(*inputs[k]).subspan(1)) {
      // An operand that is given twice changes in both places.
      std::vector<int> slots = chosen;
      for (std::size_t j = 0; j < inputs.size(); ++j) {
        if (inputs[j] == inputs[k]) slots[j] = copy;
      }
      consider(std::move(slots), {});
    }
  }
  if (wanted) consider(chosen, wanted);
  return best;
}

}  // namespace ostraka::detail::compiled
