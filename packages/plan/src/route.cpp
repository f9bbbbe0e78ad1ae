#include "route.hpp"

#include <algorithm>
#include <numeric>
#include <ostraka/sharding/detail/arithmetic.hpp>

#include "tree_estimate.hpp"

namespace ostraka::detail {

Route::Route(const MoveSpec& move, const Box& move_box, std::vector<Leg> route_legs)
    : legs(std::move(route_legs)), box(move_box) {
  for (int dim = 0; dim < move.from.dims(); ++dim) {
    box[dim].end = std::min(box[dim].end, move.from.global_shape()[dim]);
    slab_extents[dim] = std::max<std::int64_t>(box[dim].end - box[dim].begin, 0);
  }
  stage_elements = stage_bound();
  if (stage_elements > move.max_stage_elements) fit_slabs(move);
  for (const Leg& leg : legs) {
    if (!leg.tree) {
      most_terms = std::max(most_terms, leg.routing.terms);
      continue;
    }
    for (const TreePlan::TreeStep& step : leg.tree->steps()) {
      if (step.reduces) most_terms = std::max(most_terms, leg.tree->most_senders(step));
    }
  }
}

double Route::seconds_of_step(const Leg& leg, int step) const {
  const auto time = [&](const Load& load) {
    return static_cast<double>(slabs) * seconds_of(load, leg.spec.model, leg.spec.element_bytes);
  };
  if (leg.tree) return time(tree_load(*leg.tree, step, slab_extents));
  double total = 0;
  for (const Load& load : direct_loads(leg.spec, leg.routing, slab_extents)) total += time(load);
  return total;
}

double Route::seconds() const {
  double total = 0;
  for (const Leg& leg : legs) {
    for (int step = 0; step < leg.steps(); ++step) total += seconds_of_step(leg, step);
  }
  return total;
}

Box Route::slab(std::int64_t number) const {
  Box windows;
  for (int dim = legs[0].spec.from.dims() - 1; dim >= 0 && slabs > 1; --dim) {
    const std::int64_t width = slab_extents[dim];
    const std::int64_t across = ceil_div(box[dim].end - box[dim].begin, width);
    const std::int64_t begin = box[dim].begin + number % across * width;
    windows[dim] = {begin, begin + std::min(width, box[dim].end - begin)};
    number /= across;
  }
  return slabs > 1 ? windows : box;
}

std::int64_t Route::stage_bound() const {
  std::int64_t bound = 0;
  for (const Leg& leg : legs) {
    if (leg.tree) bound = std::max(bound, largest_stage(*leg.tree, slab_extents));
    if (&leg == &legs.back()) continue;
    std::int64_t piece = 1;
    for (int dim = 0; dim < leg.spec.to.dims(); ++dim) {
      piece *= std::min(slab_extents[dim], state_of(leg.spec.to).largest_extent(dim));
    }
    bound = std::max(bound, piece);
  }
  return bound;
}

/// A window on a dim that is cut leaves ranks idle, so the dims with the fewest parts go first.
void Route::fit_slabs(const MoveSpec& move) {
  const auto most_parts = [&](int dim) {
    int most = 1;
    for (const Leg& leg : legs) {
      for (const ShardingState* end : {&state_of(leg.spec.from), &state_of(leg.spec.to)}) {
        most = std::max(most, end->grid.count(end->cutting_axes[dim]));
      }
    }
    return most;
  };
  std::vector<int> dims(move.from.dims());
  std::iota(dims.begin(), dims.end(), 0);
  std::ranges::stable_sort(dims, {}, most_parts);

  for (const int dim : dims) {
    if (stage_bound() <= move.max_stage_elements) break;
    const std::int64_t extent = slab_extents[dim];
    std::int64_t fits = 1;
    for (std::int64_t too_wide = extent; too_wide - fits > 1;) {
      slab_extents[dim] = std::midpoint(fits, too_wide);
      (stage_bound() <= move.max_stage_elements ? fits : too_wide) = slab_extents[dim];
    }
    slabs *= ceil_div(extent, fits);
    slab_extents[dim] = ceil_div(extent, ceil_div(extent, fits));
  }
  stage_elements = stage_bound();
}

}  // namespace ostraka::detail
