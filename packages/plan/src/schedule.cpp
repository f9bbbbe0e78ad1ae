#include <algorithm>
#include <cmath>
#include <ostraka/sharding/detail/arithmetic.hpp>

#include "plan/planner.hpp"
#include "reach.hpp"
#include "route_rounds.hpp"
#include "sharding/run_math.hpp"
#include "tiles.hpp"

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

bool leaves_gaps(const Schedule& schedule, const Sharding& to, const Box& box, int position) {
  const DimArray extents = share_extents(to, box, position);
  int64_t unwritten = 1;
  for (int dim = 0; dim < to.dims(); ++dim) unwritten *= extents[dim];
  // A staged plan may bring a rank some elements twice, so counting them would not tell.
  if (schedule.staged) return unwritten > 0;
  for (const Round& round : schedule.rounds) {
    for (const Receive& receive : round.receives) unwritten -= receive.tile.elements();
  }
  return unwritten > 0;
}

bool is_relayed(const Round& round, const Round& next) {
  if (round.from != Store::source || round.to != Store::target || next.from != Store::target ||
      round.receives.size() != 1 || round.receives[0].peers.size() == 1 || next.sends.empty()) {
    return false;
  }
  const Tile& reduced = round.receives[0].tile;
  return is_in_target_order(reduced) && std::ranges::count(next.sends, target_to_target(reduced),
                                                           &Send::tile) == std::ssize(next.sends);
}

}  // namespace

void validate(const CostModel& model) {
  const auto is_time = [](double seconds) { return seconds >= 0 && std::isfinite(seconds); };
  if (is_time(model.latency_within_node) && is_time(model.latency_between_nodes) &&
      is_time(model.message_overhead) && model.bandwidth_within_node > 0 &&
      model.bandwidth_between_nodes > 0 && model.network_bandwidth > 0 &&
      model.copy_bandwidth > 0 && model.host_flops > 0 && model.device_flops > 0) {
    return;
  }
  throw ShardingError(
      "A cost model needs finite times of 0 or more and positive bandwidths and rates.");
}

void validate(const MoveSpec& move) {
  if (move.from.global_shape() != move.to.global_shape()) {
    throw ShardingError("Cannot redistribute " + to_string(move.from) + " to " +
                        to_string(move.to) + ": the global shapes must be equal.");
  }
  move.from.check_bytes(move.element_bytes);
  validate_ranks(move.from, move.from_ranks, move.nodes);
  validate_ranks(move.to, move.to_ranks, move.nodes);
  validate(move.model);
  if (move.max_stage_elements < 1) {
    throw ShardingError("The stages of a plan need room for one element; enlarge the workspace.");
  }
}

Schedule make_schedule(const MoveSpec& move, const Route& route, int comm_rank) {
  Schedule schedule;
  schedule.staged = !route.is_direct();
  schedule.stage_elements = route.stage_elements;
  schedule.most_terms = route.most_terms;
  schedule.reducing_peers = reducing_peers(route);
  for_each_round(route, comm_rank,
                 [&](int /*step*/, Round&& round) { schedule.rounds.push_back(std::move(round)); });
  for (std::size_t next = 1; next < schedule.rounds.size(); ++next) {
    schedule.rounds[next - 1].relayed =
        is_relayed(schedule.rounds[next - 1], schedule.rounds[next]);
  }
  const std::optional<ReduceOp> identity =
      schedule.staged ? CopyAxes(move).identity : route.legs[0].routing.identity;
  const int target = move.to_ranks.position(comm_rank);
  if (identity && target >= 0 && leaves_gaps(schedule, move.to, route.box, target)) {
    schedule.identity = identity;
  }
  return schedule;
}

Schedule make_schedule(const MoveSpec& move, int comm_rank) {
  return make_schedule(move, Box{}, comm_rank);
}

Schedule make_schedule(const MoveSpec& move, const Box& box, int comm_rank) {
  validate(move);
  return make_schedule(move, choose_route(move, box), comm_rank);
}

DimArray share_extents(const Sharding& sharding, const Box& box, int position) {
  DimArray extents{};
  for (int dim = 0; dim < sharding.dims(); ++dim) {
    if (box[dim].begin == 0 && box[dim].end >= sharding.global_shape()[dim]) {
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
