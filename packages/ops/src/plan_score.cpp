#include "ops/plan_score.hpp"

#include <algorithm>
#include <iomanip>

#include "sharding/balance.hpp"
#include "sharding/units.hpp"

namespace ostraka::detail {
namespace {

double elements_of_piece(const Sharding& sharding) {
  return static_cast<double>(most_elements(sharding));
}

double idle_seconds(const Effort& work) {
  return work.imbalance > tolerated_imbalance ? work.seconds - work.seconds / work.imbalance : 0;
}

}  // namespace

Effort effort_of_pass(const Shardings& shardings, std::span<const ElementType> types,
                      ElementType result_type, const Rates& rates, Axes ignored) {
  double busiest = 0, even = 0;
  const auto add = [&](const Sharding& sharding, ElementType type) {
    const double bytes = elements_of_piece(sharding) * type.bytes;
    busiest += bytes;
    even += bytes / imbalance(sharding, ignored);
  };
  for (std::size_t k = 0; k < shardings.inputs.size(); ++k) add(shardings.inputs[k], types[k]);
  add(shardings.result, result_type);
  return {rates.pass_seconds(busiest), even > 0 ? busiest / even : 1};
}

ChangeEstimate PlanScore::add_move(const Sharding& from, const Sharding& to,
                                   std::int64_t element_bytes) {
  if (from == to) return {};
  const ChangeEstimate estimate = estimate_change(from, to);
  if (estimate.change != Change::sent) return estimate;
  sent_along_ |= estimate.along;
  const double bytes = static_cast<double>(element_bytes);
  add_bytes(estimate.received * bytes);
  // A rank that holds twice its share or more, before or after, is the slowest.
  const double ratio =
      std::max(imbalance(from, policy_.settled_axes), imbalance(to, policy_.settled_axes));
  if (ratio < 2) return estimate;
  const double busiest =
      std::min(estimate.received * ratio, std::max(elements_of_piece(from), elements_of_piece(to)));
  const double delay = (busiest - estimate.received) * bytes / rates_.model.bandwidth_between_nodes;
  if (delay > rates_.least_move_seconds()) seconds_ += delay;
  return estimate;
}

void PlanScore::add_idle_time(const Effort& work) {
  if (idle_seconds(work) <= rates_.least_move_seconds()) return;
  idles_ = true;
  seconds_ += idle_seconds(work);
}

void PlanScore::add_work(const Effort& work) {
  constexpr double tie_break = 1e-4;
  idles_ = idles_ || idle_seconds(work) > rates_.least_move_seconds();
  seconds_ += work.imbalance > tolerated_imbalance
                  ? work.seconds
                  : work.seconds / work.imbalance + tie_break * work.seconds;
}

std::tuple<bool, bool, int, double> PlanScore::key() const {
  return {(sent_along_ & policy_.settled_axes) != 0, !is_ordinary(),
          is_ordinary() ? needless_cuts : 0,
          seconds_ + (sends() ? rates_.least_move_seconds() : 0)};
}

bool is_oversized(const Sharding& result, std::span<const Sharding> operands,
                  std::int64_t element_bytes, std::int64_t workspace_bytes) {
  constexpr double negligible_bytes = 256 << 10;
  const Axes axes = partial_axes(result);
  if (axes == 0) return false;
  double whole_operands = 0, own_operands = 0;
  for (const Sharding& operand : operands) {
    whole_operands += static_cast<double>(operand.elements());
    own_operands += elements_of_piece(operand);
  }
  const double term = elements_of_piece(result), bytes = term * static_cast<double>(element_bytes);
  const double share = term / Grid(result.mesh_shape()).count(axes) + own_operands;
  // A row-parallel layer's term is a few times its share too, but smaller than its operands.
  return (bytes > negligible_bytes && term > whole_operands && term + own_operands > 2 * share) ||
         (bytes > static_cast<double>(workspace_bytes) && term > 4 * share);
}

void Summary::add_step(const std::string& name, const Effort& work) {
  if (idle_seconds(work) > 0) lopsided.emplace_back(name, work);
}

std::string Summary::text() const {
  constexpr std::size_t most_listed = 5;
  auto worst = lopsided;
  std::ranges::stable_sort(worst, std::greater(),
                           [](const auto& step) { return idle_seconds(step.second); });
  std::ostringstream out;
  out << "busiest rank: " << with_unit(seconds, "s") << " by the model, "
      << with_unit(received_bytes, "B") << " received, " << with_unit(peak_bytes, "B")
      << " of memory at the peak\n";
  if (worst.empty()) out << "lopsided: no step\n";
  for (const auto& [name, work] : std::span(worst).first(std::min(worst.size(), most_listed))) {
    out << "lopsided: " << name << ", where a rank does " << std::fixed << std::setprecision(1)
        << work.imbalance << " times its share while others idle for "
        << with_unit(idle_seconds(work), "s") << '\n';
  }
  if (worst.size() > most_listed)
    out << "lopsided: " << worst.size() - most_listed << " lesser steps too\n";
  return out.str();
}

}  // namespace ostraka::detail
