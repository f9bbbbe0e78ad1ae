#include <algorithm>
#include <cmath>

#include "arguments.hpp"
#include "gating_state.hpp"
#include "kernels.hpp"
#include "kernels/launch/launcher.hpp"
#include "kernels/types/type_switch.hpp"
#include "view/engine/call.hpp"

namespace ostraka::detail::moe {
namespace {

/// What the ranks add up, as parts of one list.
struct Totals {
  static std::int64_t size(std::int64_t experts) { return 3 * experts + 2; }

  Totals(std::span<double> all, std::int64_t experts)
      : gates(all.first(experts)),
        chosen(all.subspan(experts, experts)),
        balanced(all.subspan(2 * experts, experts)),
        own_capacity(all[3 * experts]),
        own_dropped(all[3 * experts + 1]) {}

  std::span<double> gates;
  std::span<double> chosen;
  std::span<double> balanced;  ///< The choices that the balance loss counts.
  double& own_capacity;        ///< Under `capacity_per_rank`, as is the next.
  double& own_dropped;
};

double excess_over(std::int64_t capacity, std::span<const double> counts) {
  double excess = 0;
  for (const double count : counts) excess += std::max(count - double(capacity), 0.0);
  return excess;
}

}  // namespace

void GatingState::forward(const Execution& exec, const AnyShardedView& logits) {
  const ProfiledRegion region("ostraka::gating");
  const Argument argument{"logits", logits};
  const Tensor& given = tensor_of(logits);
  check_collective(
      given.mesh, "gating",
      [&] {
        argument.require_shape("(tokens, experts)", {-1, -1}).require_float_or_double();
        if (!given.shape_known) return;
        if (logits.extent(1) >= options_.k && logits.extent(1) <= INT32_MAX) return;
        argument.refuse("have at least k = " + std::to_string(options_.k) +
                        " experts, and fewer than 2^31");
      },
      [&] { return argument.describe() + describe(options_); });
  const Sharding wanted = given.sharding == given_
                              ? of_logits_
                              : Sharding(given.mesh.shape(), given.sharding.global_shape(),
                                         token_placements(given.sharding));
  if (given.shape_known) guard_moves("gating", std::array{&logits}, {&wanted, 1});
  forget_batch();
  lay_out(given, wanted);
  shape_known_ = given.shape_known;
  if (given.mesh.contains_me()) {
    choose(exec, logits_.holding(exec, logits, of_logits_));
    seat(given);
    weigh(exec);
  } else if (shape_known_ && options_.capacity_factor && !options_.capacity_per_rank) {
    capacity = seats_for(logits.extent(0));
  }
  has_batch_ = true;
}

void GatingState::forget_batch() {
  has_batch_ = false;
  counts.clear();
  balance_loss = 0;
  dropped = capacity = 0;
}

void GatingState::lay_out(const Tensor& logits, const Sharding& wanted) {
  if (logits.sharding != given_) {
    const MeshShape& mesh = logits.mesh.shape();
    const std::vector<std::int64_t>& shape = logits.sharding.global_shape();
    of_logits_ = wanted;
    of_choices_ = {mesh, {shape[0], options_.k}, wanted.placements()};
    of_slopes_ = {mesh, {shape[1]}, std::vector<Placement>(mesh.axes())};
    given_ = logits.sharding;
  }
  if (!group_.fits(logits.mesh, of_logits_)) group_ = {logits.mesh, of_logits_};
  gates_.shaped(logits, of_logits_);
  experts.shaped(logits, of_choices_, element_type_of<std::int32_t>);
  seated_.shaped(logits, of_choices_, element_type_of<std::int32_t>);
  weights.shaped(logits, of_choices_);
  slopes_.shaped(logits, of_slopes_, element_type_of<double>);
}

void GatingState::choose(const Execution& exec, const AnyShardedView& logits) {
  const int k = options_.k;
  const std::int64_t tokens = logits.local_extent(0), width = expert_count();
  const std::int64_t sums = ceil_div(tokens, tokens_in_block) * width;
  auto* const chosen = chosen_.reserve<std::int32_t>(tokens * k);
  auto* const chosen_gates = chosen_gates_.reserve<double>(tokens * k);
  auto* const block_sums = numbers_.reserve<double>(std::max(sums, width));
  with_type_of<kinds::floats>(logits.element_type(), [&]<class T>(TypeTag<T>) {
    launcher_for(exec, logits.space())
        .for_each("ostraka::choose", tokens, width * bytes_for_gate,
                  ChooseExperts<T>{logits, gates_.tensor(), k, chosen, chosen_gates});
    launcher_for(exec, logits.space())
        .for_each("ostraka::gates", sums, tokens_in_block * sizeof(T),
                  SumGates<T>{gates_.tensor(), tokens, block_sums});
  });
  if (exec.device != nullptr) fence(*exec.device);

  const auto count = static_cast<std::size_t>(tokens * k);
  choices_ = {{chosen, count}, {chosen_gates, count}, k};
  totals_.assign(Totals::size(width), 0);
  const Totals totals(totals_, width);
  for (std::int64_t i = 0; i < sums; ++i) totals.gates[i % width] += block_sums[i];
  for (std::int64_t choice = 0; choice < tokens * k; ++choice) {
    if (chosen[choice] < 0) continue;
    ++totals.chosen[chosen[choice]];
    if (k != 2 || choice % 2 == 0) ++totals.balanced[chosen[choice]];
  }
}

std::int64_t GatingState::seats_for(std::int64_t tokens) const {
  // In float, as DeepSpeed has it: a factor of 1.1 gives 10 tokens 11 seats, and not 12.
  const float seats = std::ceil(float(double(tokens) / double(expert_count())) *
                                float(*options_.capacity_factor * options_.k));
  return std::max(options_.min_capacity, std::int64_t(std::min(seats, 0x1p53F)));
}

void GatingState::seat(const Tensor& logits) {
  const Totals totals(totals_, expert_count());
  const std::int64_t tokens = std::ssize(choices_.experts) / options_.k;
  const auto invalid = std::ranges::find(choices_.experts, -1);
  const bool valid = invalid == choices_.experts.end();
  const bool limited = options_.capacity_factor.has_value();
  if (valid && limited && options_.capacity_per_rank) {
    seating_.drop_excess(choices_, totals.chosen, seats_for(tokens), nullptr);
    totals.own_capacity = double(seats_for(tokens));
    totals.own_dropped = excess_over(seats_for(tokens), totals.chosen);
  }
  if (group_.sum(totals_, !valid)) {
    agree(logits.mesh, "gating", [&] {
      if (valid) return;
      const std::int64_t token = of_logits_.global_offset(logits.mesh.rank())[0] +
                                 (invalid - choices_.experts.begin()) / options_.k;
      throw Error("gating: token " + std::to_string(token) + " of " + describe(logits) +
                  ", has a logit that is NaN or +inf, or only -inf; look for an overflow, or for " +
                  "a mask that leaves it no expert");
    });
  }

  counts.assign(totals.chosen.begin(), totals.chosen.end());
  if (!limited) {
    capacity = std::ranges::max(counts);
  } else if (options_.capacity_per_rank) {
    capacity = std::int64_t(std::min(totals.own_capacity, 0x1p53));
    dropped = std::int64_t(totals.own_dropped);
  } else {
    capacity = seats_for(of_logits_.global_shape()[0]);
    dropped = std::int64_t(excess_over(capacity, totals.chosen));
    seating_.drop_excess(choices_, totals.chosen, capacity, &group_);
  }
}

void GatingState::weigh(const Execution& exec) {
  const std::int64_t width = expert_count();
  const Totals totals(totals_, width);
  const auto batch = double(std::max<std::int64_t>(of_logits_.global_shape()[0], 1));
  const double scale = double(width) / (batch * batch * (options_.k > 2 ? options_.k : 1));
  auto* const slopes = numbers_.reserve<double>(width);
  for (std::int64_t e = 0; e < width; ++e) {
    slopes[e] = scale * totals.balanced[e];
    balance_loss += slopes[e] * totals.gates[e];
  }
  const AnyShardedView& gates = gates_.tensor();
  launcher_for(exec, gates.space())
      .for_each("ostraka::slopes", width, sizeof(double),
                CopyNumbers{slopes, static_cast<double*>(slopes_.tensor().data())});
  with_type_of<kinds::floats>(gates.element_type(), [&]<class T>(TypeTag<T>) {
    launcher_for(exec, gates.space())
        .for_each("ostraka::weigh", gates.local_extent(0), options_.k * bytes_for_gate,
                  WeighChoices<T>{gates, choices_.experts.data(), seated_.tensor(),
                                  experts.tensor(), weights.tensor()});
  });
}

}  // namespace ostraka::detail::moe
