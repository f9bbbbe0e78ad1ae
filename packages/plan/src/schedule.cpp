#include <algorithm>
#include <cmath>
#include <ostraka/plan/detail/planner.hpp>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <ostraka/sharding/detail/run_math.hpp>

#include "direct.hpp"
#include "route.hpp"
#include "sharding_ownership.hpp"

namespace ostraka::detail {
namespace {

using std::int64_t;

void validate_ranks(const Sharding& sharding, const RankList& ranks, const NodeMap& nodes) {
  if (ranks.size() != sharding.mesh_shape().size()) {
    throw ShardingError("The mesh " + to_string(sharding.mesh_shape()) + " needs " +
                        std::to_string(sharding.mesh_shape().size()) + " ranks, but " +
                        std::to_string(ranks.size()) + " are listed.");
  }
  if (!covers(nodes, ranks.highest())) {
    throw ShardingError("The node map has no node for rank " + std::to_string(ranks.highest()) +
                        " of mesh " + to_string(sharding.mesh_shape()) + "; list every rank.");
  }
}

void validate_model(const CostModel& model) {
  const auto is_latency = [](double seconds) { return seconds >= 0 && std::isfinite(seconds); };
  if (!is_latency(model.latency_within_node) || !is_latency(model.latency_between_nodes) ||
      !(model.bandwidth_within_node > 0) || !(model.bandwidth_between_nodes > 0) ||
      !(model.copy_bandwidth > 0)) {
    throw ShardingError(
        "A cost model needs finite latencies of 0 or more and positive bandwidths.");
  }
}

Store stage(int number) { return number % 2 == 0 ? Store::stage0 : Store::stage1; }

/// Adds the rank's rounds of step number `number`, for one slab.
void add_step(const MoveSpec& step, const Routing& routing, const Slab& slab, int number,
              int comm_rank, Schedule& schedule) {
  const ShardingOwnership from(step.from);
  const ShardingOwnership to(step.to);
  TileFinder finder(from, to, slab);
  std::vector<Round> rounds = DirectPlanner(routing, finder, comm_rank).rounds();

  const int position = routing.to_ranks.position(comm_rank);  // Stages are on one mesh.
  for (Round& round : rounds) {
    if (round.sends.empty() && round.receives.empty()) continue;
    if (slab.target_is_stage) {
      round.to = stage(number);
      round.to_extents = finder.target_extents(position);
    }
    if (&round == rounds.data()) {
      round.terms = routing.terms;
      round.combine = routing.combine;
      round.converted = slab.source_is_stage;
      if (slab.source_is_stage) {
        round.from = stage(number - 1);
        round.from_extents = finder.source_extents(position);
      }
    } else {
      round.converted = true;
      round.from = round.to;
      round.from_extents = round.to_extents;
    }
    schedule.rounds.push_back(std::move(round));
  }
}

void add_staged(const MoveSpec& move, const Route& route, int comm_rank, Schedule& schedule) {
  std::vector<MoveSpec> steps;
  std::vector<Routing> routings;
  for (int i = 0; i < route.steps(); ++i) {
    routings.emplace_back(steps.emplace_back(route.step(move, i)));
  }
  for (int64_t number = 0; number < route.slabs; ++number) {
    Slab slab;
    int64_t rest = number;
    for (int dim = move.from.dims() - 1; dim >= 0; --dim) {
      const int64_t extent = move.from.global_shape()[dim];
      const int64_t width = route.slab_extents[dim];
      const int64_t begin = rest % ceil_div(extent, width) * width;
      rest /= ceil_div(extent, width);
      slab.windows[dim] = {begin, begin + std::min(width, extent - begin)};
    }
    for (int i = 0; i < route.steps(); ++i) {
      slab.source_is_stage = i > 0;
      slab.target_is_stage = i + 1 < route.steps();
      add_step(steps[i], routings[i], slab, i, comm_rank, schedule);
    }
  }
}

bool leaves_gaps(const Schedule& schedule, const Sharding& to, const Box& box, int position) {
  const DimArray extents = share_extents(to, box, position);
  int64_t unwritten = 1;
  for (int dim = 0; dim < to.dims(); ++dim) unwritten *= extents[dim];
  for (const Round& round : schedule.rounds) {
    for (const Receive& receive : round.receives) unwritten -= receive.tile.elements();
  }
  return unwritten > 0;
}

}  // namespace

void validate(const MoveSpec& move) {
  if (move.from.global_shape() != move.to.global_shape()) {
    throw ShardingError("Cannot redistribute " + to_string(move.from) + " to " +
                        to_string(move.to) + ": the global shapes must be equal.");
  }
  move.from.check_bytes(move.element_bytes);
  validate_ranks(move.from, move.from_ranks, move.nodes);
  validate_ranks(move.to, move.to_ranks, move.nodes);
  validate_model(move.model);
  if (move.max_stage_elements < 1) {
    throw ShardingError("The stages of a plan need room for one element; enlarge the workspace.");
  }
}

Schedule make_schedule(const MoveSpec& move, int comm_rank) {
  validate(move);
  const Routing routing(move);
  const Route route = choose_route(move, routing);
  const int target = move.to_ranks.position(comm_rank);
  Schedule schedule;
  schedule.stage_elements = route.stage_elements;
  if (route.stops.empty()) {
    add_step(move, routing, {}, 0, comm_rank, schedule);
  } else if (target >= 0) {
    add_staged(move, route, comm_rank, schedule);
  }
  if (routing.identity && target >= 0 && leaves_gaps(schedule, move.to, {}, target)) {
    schedule.identity = routing.identity;
  }
  return schedule;
}

Schedule make_schedule(const MoveSpec& move, const Box& box, int comm_rank) {
  validate(move);
  const Routing routing(move);
  const int target = move.to_ranks.position(comm_rank);
  Schedule schedule;
  add_step(move, routing, {.windows = box, .alone = true}, 0, comm_rank, schedule);
  if (routing.identity && target >= 0 && leaves_gaps(schedule, move.to, box, target)) {
    schedule.identity = routing.identity;
  }
  return schedule;
}

DimArray share_extents(const Sharding& sharding, const Box& box, int position) {
  DimArray extents{};
  for (int dim = 0; dim < sharding.dims(); ++dim) {
    if (box[dim] == Interval{}) {
      extents[dim] = state_of(sharding).local_extent(position, dim);
      continue;
    }
    for (const Run& run : sharding.runs(position, dim)) {
      extents[dim] += count_below(run, box[dim].end) - count_below(run, box[dim].begin);
    }
  }
  return extents;
}

}  // namespace ostraka::detail
