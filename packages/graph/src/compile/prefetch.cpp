#include <algorithm>
#include <deque>

#include "bucket.hpp"

namespace ostraka::detail::compiled {

void prefetch_weights(Plan& plan, std::int64_t bucket_bytes) {
  const auto bytes_of = [&](const Step& gather) {
    return Bucket::bytes_of(plan.slots[gather.result]);
  };
  std::deque<Step> unstarted;
  std::vector<bool> is_ready(plan.slots.size(), true);
  std::int64_t largest = 1;
  for (const Step& step : plan.steps) {
    is_ready[step.result] = plan.slots[step.result].home == Slot::Home::port;
    if (step.timing != Step::Timing::ahead) continue;
    unstarted.push_back(step);
    largest = std::max(largest, bytes_of(step));
  }

  // Small ones, such as biases, do not count as the next layer.
  const std::int64_t enough = std::clamp<std::int64_t>(bucket_bytes, 1, largest);
  std::int64_t under_way = 0;
  std::vector<Step> steps;
  const auto start_next = [&] {
    under_way += bytes_of(unstarted.front());
    steps.emplace_back(std::move(unstarted.front())).kind = Step::Kind::start;
    unstarted.pop_front();
  };
  for (const Step& step : plan.steps) {
    while (!unstarted.empty() && under_way < enough && is_ready[unstarted.front().inputs[0]])
      start_next();
    if (!unstarted.empty() && unstarted.front().result == step.result) start_next();
    steps.push_back(step);
    if (step.timing == Step::Timing::ahead) {
      steps.back().kind = Step::Kind::wait;
      under_way -= bytes_of(step);
    }
    if (step.kind != Step::Kind::start) is_ready[step.result] = true;
  }
  plan.steps = std::move(steps);
}

}  // namespace ostraka::detail::compiled
