#include <algorithm>
#include <optional>
#include <ostraka/plan/detail/planner.hpp>

#include "estimate.hpp"
#include "tally.hpp"

namespace ostraka::detail {
namespace {

using std::int64_t;

double piece_elements(const Sharding& sharding, int position) {
  int64_t elements = 1;
  for (int dim = 0; dim < sharding.dims(); ++dim) {
    elements *= state_of(sharding).local_extent(position, dim);
  }
  return static_cast<double>(elements);
}

/// The number of ranks whose piece is not empty.
double holders(const Sharding& sharding) {
  const ShardingState& state = state_of(sharding);
  double count = state.grid.positions;
  for (int dim = 0; dim < state.dims(); ++dim) {
    const int parts = state.grid.count(state.cutting_axes[dim]);
    int filled = 0;
    for (int part = 0; part < parts; ++part) {
      if (state.local_extent(state.grid.offset(state.cutting_axes[dim], part), dim) > 0) ++filled;
    }
    count = count / parts * filled;
  }
  return count;
}

std::string kind_of(const MoveSpec& step, const Routing& routing, Axes moving) {
  if (!routing.same_mesh) return "exchange";
  if (moving == 0) return "local";
  const ShardingState& from = state_of(step.from);
  const ShardingState& to = state_of(step.to);
  Axes newly_cutting = 0;  // Moving axes that end up on dims which they had no part in cutting.
  for (int dim = 0; dim < from.dims(); ++dim) {
    if ((from.cutting_axes[dim] & moving) == 0) newly_cutting |= to.cutting_axes[dim] & moving;
  }
  if (routing.reduces() && moving != routing.reduced) return "exchange";
  if (newly_cutting == moving) return routing.reduces() ? "reduce-scatter" : "all-to-all";
  if ((routing.needing & moving) == moving) return routing.reduces() ? "all-reduce" : "all-gather";
  return "exchange";
}

/// The steps, with costs over the target positions from `first`, one for each entry of `received`,
/// to which each step adds what that position receives.
std::vector<Step> count_steps(const MoveSpec& move, int first, std::vector<int64_t>& received) {
  const Route route = choose_route(move, Routing(move));
  std::vector<Step> steps;
  for (int number = 0; number < route.steps(); ++number) {
    const MoveSpec step = route.step(move, number);
    const Routing routing(step);
    const StepModel model(step, routing);
    const Axes moving = moving_axes(step, routing);
    Step& result =
        steps.emplace_back(Step{step.from, step.to, {}, kind_of(step, routing, moving), {}});
    for (int axis = 0; axis < routing.from.axes; ++axis) {
      if (contains(moving, axis)) result.axes.push_back(axis);
    }

    Tally tally(step, routing, route);
    Cost& cost = result.cost;
    Load total;
    for (int i = 0; i < std::ssize(received); ++i) {
      const Received one = tally.received_by(first + i);
      const Load load{static_cast<double>(one.messages), static_cast<double>(one.elements),
                      piece_elements(step.to, first + i)};
      received[i] = saturating_add(received[i], one.elements);
      cost.received = saturating_add(cost.received, one.elements);
      cost.messages = saturating_add(cost.messages, one.messages);
      cost.max_received = std::max(cost.max_received, one.elements);
      cost.seconds = std::max(cost.seconds, model.seconds(load));
      total = {total.messages + load.messages, total.elements + load.elements};
    }
    // Few senders are slower than their many receivers.
    if (received.size() > 1 && total.messages > 0) {
      const double senders = holders(step.from);
      cost.seconds = std::max(cost.seconds, model.seconds(total) / senders);
    }
  }
  return steps;
}

Cost total_cost(const std::vector<Step>& steps, const std::vector<int64_t>& received) {
  Cost total;
  for (const Step& step : steps) {
    total.received = saturating_add(total.received, step.cost.received);
    total.messages = saturating_add(total.messages, step.cost.messages);
    total.seconds += step.cost.seconds;
  }
  for (const int64_t one : received) total.max_received = std::max(total.max_received, one);
  return total;
}

struct Counted {
  std::vector<Step> steps;
  Cost total;
};

/// Over all ranks, or for one.
Counted count(const MoveSpec& move, std::optional<int> comm_rank) {
  validate(move);
  const int first = comm_rank ? move.to_ranks.position(*comm_rank) : 0;
  std::vector<int64_t> received(first < 0 ? 0 : comm_rank ? 1 : move.to_ranks.size());
  std::vector<Step> steps = count_steps(move, first, received);
  const Cost total = total_cost(steps, received);
  return {std::move(steps), total};
}

}  // namespace

Cost move_cost(const MoveSpec& move) { return count(move, std::nullopt).total; }

Cost rank_cost(const MoveSpec& move, int comm_rank) { return count(move, comm_rank).total; }

std::vector<Step> describe_steps(const MoveSpec& move) { return count(move, std::nullopt).steps; }

std::vector<Step> describe_steps(const MoveSpec& move, int comm_rank) {
  return count(move, comm_rank).steps;
}

}  // namespace ostraka::detail

ostraka::Cost ostraka::redistribute_cost(const Sharding& from, const Sharding& to,
                                         std::int64_t element_bytes, const NodeMap& nodes,
                                         const CostModel& model, Strategy strategy) {
  return detail::move_cost({from, to, detail::RankList::identity(from.mesh_shape().size()),
                            detail::RankList::identity(to.mesh_shape().size()), nodes, model,
                            strategy, element_bytes});
}
