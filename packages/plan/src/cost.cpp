#include <algorithm>
#include <numeric>

#include "estimate.hpp"
#include "plan/planner.hpp"
#include "route_rounds.hpp"
#include "tally.hpp"

namespace ostraka::detail {
namespace {

using std::int64_t;

std::string kind_of(const MoveSpec& step, const CopyAxes& routing, Axes moving) {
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

std::vector<int> listed(Axes axes) {
  std::vector<int> list;
  for (int axis = 0; axis < max_axes; ++axis) {
    if (contains(axes, axis)) list.push_back(axis);
  }
  return list;
}

MoveStep direct_step(const Route& route, const Leg& leg) {
  const MoveSpec& move = leg.spec;
  const Axes moving = moving_axes(move, leg.routing);
  return {to_string(move.from.placements()),
          to_string(move.to.placements()),
          move.from.mesh_shape(),
          listed(moving),
          kind_of(move, leg.routing, moving),
          {},
          {.seconds = route.seconds_of_step(leg, 0)}};
}

/// The target's placements on all axes but those that are still to move. Where one coordinate
/// alone has the data, that is said.
std::string placements_with(const TreeMove& move, Axes pending) {
  std::string text;
  for (int axis = 0; axis < move.routing.from.axes; ++axis) {
    const TreeMove::End& end = contains(pending, axis) ? move.from : move.to;
    const Placement& placement = end.state->placements[axis];
    const bool first_alone = placement.is_replicate() && contains(end.selecting, axis);
    text += (axis == 0 ? "" : ",") + (first_alone ? "first" : to_string(placement));
  }
  return text;
}

/// Adds a step for each axis, or for all those of an all-reduce, and notes which each hop is in.
void add_tree_steps(const Route& route, const Leg& leg, std::vector<MoveStep>& steps,
                    std::vector<std::size_t>& step_of_hop) {
  const TreePlan& plan = *leg.tree;
  const TreeMove& move = plan.move();
  Axes all_reduced = 0;
  for (const int axis : plan.split_axes()) all_reduced |= only(axis);
  Axes pending = move.moving;
  for (int number = 0; number < leg.steps(); ++number) {
    const TreePlan::TreeStep& hop = plan.steps()[number];
    if (contains(pending, hop.axis)) {
      const bool selects = contains(move.to.selecting, hop.axis);
      const char* const kind = contains(move.routing.reduced, hop.axis)
                                   ? (selects ? "reduce-scatter" : "all-reduce")
                                   : (selects ? "all-to-all" : "all-gather");
      const Axes axes = contains(all_reduced, hop.axis) ? all_reduced : only(hop.axis);
      steps.push_back({placements_with(move, number == 0 ? ~0U : pending),
                       placements_with(move, pending & ~axes),
                       move.spec.from.mesh_shape(),
                       listed(axes),
                       kind,
                       {},
                       {}});
      pending &= ~axes;
    }
    const double seconds = route.seconds_of_step(leg, number);
    const AxisTree& tree = plan.tree(hop.axis);
    const bool splits = tree.kind(hop.level) != AxisTree::Kind::collect;
    steps.back().hops.push_back(
        {splits ? tree.most_downstream(hop.level) : tree.most_upstream(hop.level),
         tree.kind(hop.level) != AxisTree::Kind::nodes, seconds});
    steps.back().cost.seconds += seconds;
    step_of_hop.push_back(steps.size() - 1);
  }
}

void add_to(Cost& cost, const Received& one, int64_t ranks) {
  cost.received = saturating_add(cost.received, saturating_multiply(one.elements, ranks));
  cost.messages = saturating_add(cost.messages, saturating_multiply(one.messages, ranks));
  cost.max_received = std::max(cost.max_received, one.elements);
}

/// Adds what a rank receives, as many times as the ranks that it stands for.
void count_rounds(const Route& route, int rank, int64_t ranks,
                  const std::vector<std::size_t>& step_of_hop, MoveSummary& plan) {
  std::vector<Received> by_step(plan.steps.size());
  for_each_round(route, rank, [&](int hop, Round&& round) {
    for (const Receive& receive : round.receives) {
      const auto others = std::ssize(receive.peers) - std::ranges::count(receive.peers, rank);
      by_step[step_of_hop[hop]].add({saturating_multiply(receive.tile.elements(), others), others});
    }
  });
  Received all;
  for (std::size_t step = 0; step < by_step.size(); ++step) {
    add_to(plan.steps[step].cost, by_step[step], ranks);
    all.add(by_step[step]);
  }
  add_to(plan.total, all, ranks);
}

/// How many ranks' schedules can be made in a fraction of a second.
int affordable_ranks(const Route& route) {
  double work = 0;
  for (const Leg& leg : route.legs) {
    work += 100.0 * leg.steps();
    for (int axis = 0; leg.tree && axis < leg.routing.from.axes; ++axis) {
      const TreeMove& move = leg.tree->move();
      if (!contains(move.moving & (move.from.selecting | move.to.selecting), axis)) continue;
      work += std::min(move.from.holders[axis], move.to.holders[axis]) * leg.steps();
    }
  }
  constexpr double budget = 1e6;
  constexpr double least = 64;
  return static_cast<int>(std::max(budget / work / static_cast<double>(route.slabs), least));
}

void count_staged(const MoveSpec& move, const Route& route,
                  const std::vector<std::size_t>& step_of_hop, MoveSummary& plan) {
  const int most = affordable_ranks(route);
  for (const RankList* mesh : {&move.from_ranks, &move.to_ranks}) {
    // The first ranks are the roots, so they count for themselves. A stride that shares no factor
    // with the mesh's size meets all lanes alike.
    const int exact = mesh->size() <= most ? mesh->size() : most / 4;
    int stride = std::max((mesh->size() - exact) / (most - most / 4), 1);
    while (std::gcd(stride, mesh->size()) > 1) ++stride;
    for (int position = 0; position < mesh->size(); position += position < exact ? 1 : stride) {
      const int rank = (*mesh)[position];
      if (mesh == &move.to_ranks && move.from_ranks.position(rank) >= 0) continue;
      count_rounds(route, rank, position < exact ? 1 : std::min(stride, mesh->size() - position),
                   step_of_hop, plan);
    }
  }
}

}  // namespace

MoveSummary describe(const MoveSpec& move, std::optional<int> comm_rank) {
  validate(move);
  const Route route = choose_route(move);
  MoveSummary plan{{}, {.seconds = route.seconds()}, route.slabs};
  std::vector<std::size_t> step_of_hop;
  for (const Leg& leg : route.legs) {
    if (leg.tree) {
      add_tree_steps(route, leg, plan.steps, step_of_hop);
    } else {
      step_of_hop.push_back(plan.steps.size());
      plan.steps.push_back(direct_step(route, leg));
    }
  }
  if (comm_rank) {
    count_rounds(route, *comm_rank, 1, step_of_hop, plan);
  } else if (!route.is_direct()) {
    count_staged(move, route, step_of_hop, plan);
  } else {
    Tally tally(move, route.legs[0].routing);
    for (int target = 0; target < move.to_ranks.size(); ++target) {
      add_to(plan.total, tally.received_by(target), 1);
    }
    plan.steps[0].cost = plan.total;
  }
  return plan;
}

}  // namespace ostraka::detail
