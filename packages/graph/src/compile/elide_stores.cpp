#include <algorithm>

#include "plan.hpp"

namespace ostraka::detail::compiled {
namespace {

using StepIterator = std::vector<Step>::iterator;

/// Whether the step that makes a store's input can write the store's target instead.
bool can_write_target(const Plan& plan, StepIterator producer, StepIterator store) {
  const int source = store->inputs[0];
  const int target = store->result;
  const auto is_old_target = [&](int slot) { return plan.slots[slot].base == target; };
  const auto is_hazard = [&](int slot) {
    const bool in_place = slot == target && producer->pieces && producer->pieces->works_in_place();
    return is_old_target(slot) && !in_place;
  };
  const auto reads_old_target = [&](const Step& step) {
    return std::ranges::any_of(step.inputs, is_old_target);
  };
  if (std::ranges::any_of(producer->inputs, is_hazard) ||
      std::any_of(producer + 1, store, reads_old_target)) {
    return false;
  }
  if (store->is_plain()) return true;

  const auto reads_source = [&](const Step& step) {
    return std::ranges::count(step.inputs, source) > 0;
  };
  return producer->kind == Step::Kind::compute &&
         (!producer->pieces || producer->pieces->scales()) &&
         std::ranges::count_if(plan.steps, reads_source) == 1;
}

}  // namespace

void elide_stores(Plan& plan) {
  for (auto store = plan.steps.begin(); store != plan.steps.end();) {
    const int source = store->inputs[0];
    const int target = store->result;
    const bool owns_memory =
        plan.slots[source].home == Slot::Home::pool && plan.slots[source].base == source;
    const auto producer = store->is_store && owns_memory
                              ? std::ranges::find(plan.steps, source, &Step::result)
                              : store;
    if (producer == store || !can_write_target(plan, producer, store)) {
      ++store;
      continue;
    }
    producer->alpha = store->alpha;
    producer->beta = store->beta;
    for (Step& step : plan.steps) {
      std::ranges::replace(step.inputs, source, target);
      if (step.result == source) step.result = target;
    }
    store = plan.steps.erase(store);
  }
}

}  // namespace ostraka::detail::compiled
