#include "route.hpp"

#include <algorithm>
#include <numeric>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <ostraka/sharding/detail/sharding_state.hpp>

#include "estimate.hpp"

namespace ostraka::detail {
namespace {

using std::int64_t;

/// Up to this many peers, no model is trusted to beat the plan that moves the fewest bytes.
constexpr double few_peers = 64;
/// A staged plan must be modelled to take at most this share of the direct plan's time.
constexpr double clear_gain = 0.7;
/// A schedule lists every slab, and so many would cost more messages than a route saves.
constexpr int64_t most_slabs = 1 << 14;

/// The axes that change in each step. Reductions come first, so that a route never changes the
/// bits; then cuts of copies, which shrink the pieces; gathers, which grow them, come last.
std::vector<Axes> one_axis_a_step(const MoveSpec& move, const Routing& routing, bool backwards) {
  std::array<std::vector<Axes>, 3> by_turn;
  for (int i = 0; i < routing.from.axes; ++i) {
    const int axis = backwards ? routing.from.axes - 1 - i : i;
    const Placement& from = move.from.placements()[axis];
    const Placement& to = move.to.placements()[axis];
    if (routing.from.size[axis] == 1 || from.is_partial() || from == to) continue;
    by_turn[from.is_replicate() ? 0 : to.is_cut() ? 1 : 2].push_back(only(axis));
  }
  std::vector<Axes> steps = by_turn[0];
  if (routing.reduces()) steps = {std::accumulate(steps.begin(), steps.end(), routing.reduced)};
  steps.insert(steps.end(), by_turn[1].begin(), by_turn[1].end());
  steps.insert(steps.end(), by_turn[2].begin(), by_turn[2].end());
  return steps;
}

/// The target's placements on the axes that are done, and the source's on the others.
Sharding halfway(const MoveSpec& move, const Grid& grid, Axes done) {
  std::vector<Placement> placements(grid.axes);
  for (int axis = 0; axis < grid.axes; ++axis) {
    if (grid.size[axis] == 1) continue;
    const std::vector<Placement>& end = (contains(done, axis) ? move.to : move.from).placements();
    placements[axis] = end[axis];
    if (end[axis].kind() != Placement::Kind::sizes) continue;
    // Explicit sizes fit only under the earlier cuts that they were written for.
    const int dim = end[axis].dim();
    const auto cuts_dim = [&](const Placement& p) { return p.is_cut() && p.dim() == dim; };
    for (int earlier = 0; earlier < axis; ++earlier) {
      if (grid.size[earlier] > 1 && (cuts_dim(end[earlier]) || cuts_dim(placements[earlier])) &&
          end[earlier] != placements[earlier]) {
        placements[axis] = Shard(dim);
      }
    }
  }
  return {move.from.mesh_shape(), move.from.global_shape(), placements};
}

/// A bound on any rank's share of a slab in any stage.
int64_t stage_bound(const Route& route) {
  int64_t bound = 0;
  for (const Sharding& stop : route.stops) {
    int64_t elements = 1;
    for (int dim = 0; dim < stop.dims(); ++dim) {
      elements *= std::min(route.slab_extents[dim], state_of(stop).largest_extent(dim));
    }
    bound = std::max(bound, elements);
  }
  return bound;
}

/// Narrows the slabs until the stages fit. A window on a dim that is cut leaves ranks idle, so the
/// dims with the fewest parts go first.
void fit_slabs(const MoveSpec& move, Route& route) {
  const std::vector<int64_t>& shape = move.from.global_shape();
  const auto most_parts = [&](int dim) {
    const auto parts = [&](const Sharding& s) {
      return state_of(s).grid.count(state_of(s).cutting_axes[dim]);
    };
    int most = std::max(parts(move.from), parts(move.to));
    for (const Sharding& stop : route.stops) most = std::max(most, parts(stop));
    return most;
  };
  std::vector<int> dims(shape.size());
  std::iota(dims.begin(), dims.end(), 0);
  std::stable_sort(dims.begin(), dims.end(),
                   [&](int a, int b) { return most_parts(a) < most_parts(b); });

  std::copy(shape.begin(), shape.end(), route.slab_extents.begin());
  for (const int dim : dims) {
    if (stage_bound(route) <= move.max_stage_elements) break;
    int64_t fits = 1;
    for (int64_t too_wide = shape[dim]; too_wide - fits > 1;) {
      route.slab_extents[dim] = std::midpoint(fits, too_wide);
      (stage_bound(route) <= move.max_stage_elements ? fits : too_wide) = route.slab_extents[dim];
    }
    route.slab_extents[dim] = fits;
    route.slabs *= ceil_div(shape[dim], fits);
  }
  route.stage_elements = stage_bound(route);
}

/// No stops if one of them would be past the limit on runs, or the slabs would be too many.
Route route_through(const MoveSpec& move, const Routing& routing, const std::vector<Axes>& steps) {
  Route route;
  Axes done = routing.kept;
  try {
    for (std::size_t step = 0; step + 1 < steps.size(); ++step) {
      done |= steps[step];
      route.stops.push_back(halfway(move, routing.from, done));
    }
  } catch (const ShardingError&) {
    return {};
  }
  fit_slabs(move, route);
  return route.slabs <= most_slabs ? route : Route{};
}

double estimated_seconds(const MoveSpec& move, const Route& route) {
  double seconds = 0;
  for (int i = 0; i < route.steps(); ++i) {
    const MoveSpec step = route.step(move, i);
    const Routing routing(step);
    Load load = estimated_load(step, routing);
    load.messages *= static_cast<double>(route.slabs);
    seconds += StepModel(step, routing).seconds(load);
  }
  return seconds;
}

}  // namespace

MoveSpec Route::step(const MoveSpec& move, int step) const {
  MoveSpec direct = move;
  direct.strategy = Strategy::direct;
  if (step > 0) direct.from = stops[step - 1];
  if (step + 1 < steps()) direct.to = stops[step];
  return direct;
}

Route choose_route(const MoveSpec& move, const Routing& routing) {
  const bool automatic = move.strategy == Strategy::automatic;
  if (move.strategy == Strategy::direct || !routing.same_mesh || move.from.elements() == 0 ||
      (automatic && estimated_load(move, routing).messages <= few_peers)) {
    return {};
  }
  // Where the terms of a new P land would depend on the route.
  for (int axis = 0; axis < routing.to.axes; ++axis) {
    if (move.to.placements()[axis].is_partial() && routing.to.size[axis] > 1 &&
        !contains(routing.kept, axis)) {
      return {};
    }
  }

  Route best;
  double best_seconds = 0;
  const auto consider = [&](const std::vector<Axes>& steps) {
    Route route = route_through(move, routing, steps);
    if (route.stops.empty()) return;
    const double seconds = estimated_seconds(move, route);
    if (!best.stops.empty() && seconds >= best_seconds) return;
    best = std::move(route);
    best_seconds = seconds;
  };
  for (const bool backwards : {true, false}) {
    const std::vector<Axes> steps = one_axis_a_step(move, routing, backwards);
    if (steps.size() < 2) return {};
    consider(steps);
    if (steps.size() == 2) continue;
    const auto middle = steps.begin() + std::ssize(steps) / 2;
    consider(
        {std::accumulate(steps.begin(), middle, 0U), std::accumulate(middle, steps.end(), 0U)});
  }
  if (automatic && best_seconds >= clear_gain * estimated_seconds(move, {})) return {};
  return best;
}

std::vector<Sharding> choose_steps(const MoveSpec& move) {
  validate(move);
  return choose_route(move, Routing(move)).stops;
}

}  // namespace ostraka::detail
