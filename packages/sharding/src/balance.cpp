#include "sharding/balance.hpp"

#include "sharding/coordinate_sample.hpp"
#include "sharding/sharding_state.hpp"

namespace ostraka::detail {

std::int64_t longest_extent(const Sharding& sharding, int dim) {
  const ShardingState& state = state_of(sharding);
  if (std::ranges::all_of(state.cuts[dim], &AxisCut::contiguous)) return state.largest_extent(dim);
  std::int64_t longest = 0;
  for_sampled_parts(state.cuts[dim], {state.shape[dim]}, false, [&](Parent part) {
    longest = std::max(longest, part.extent);
    return true;
  });
  return longest;
}

std::int64_t most_elements(const Sharding& sharding) {
  std::int64_t elements = 1;
  for (int dim = 0; dim < sharding.dims(); ++dim) elements *= longest_extent(sharding, dim);
  return elements;
}

double imbalance(const Sharding& sharding, Axes ignored) {
  const ShardingState& state = state_of(sharding);
  double ratio = 1;
  for (int dim = 0; dim < state.dims() && state.elements > 0; ++dim) {
    if (state.cuts[dim].empty() || (state.cutting_axes[dim] & ignored) != 0) continue;
    ratio *= static_cast<double>(longest_extent(sharding, dim)) *
             state.grid.count(state.cutting_axes[dim]) / static_cast<double>(state.shape[dim]);
  }
  return ratio;
}

Axes partial_axes(const Sharding& sharding) {
  const ShardingState& state = state_of(sharding);
  Axes axes = 0;
  for (int axis = 0; axis < state.grid.axes; ++axis) {
    if (state.grid.size[axis] > 1 && state.placements[axis].is_partial()) axes |= only(axis);
  }
  return axes;
}

Sharding with_placement(const Sharding& sharding, Axes axes, const Placement& placement) {
  std::vector<Placement> placements = sharding.placements();
  std::array<bool, max_dims> is_recut{};
  for (int axis = 0; axis < std::ssize(placements); ++axis) {
    Placement& own = placements[axis];
    if (contains(axes, axis) && own != placement) {
      if (own.is_cut()) is_recut[own.dim()] = true;
      own = placement;
      if (own.is_cut()) is_recut[own.dim()] = true;
    } else if (own.kind() == Placement::Kind::sizes && is_recut[own.dim()]) {
      own = Shard(own.dim());
    }
  }
  if (placements == sharding.placements()) return sharding;
  return {sharding.mesh_shape(), sharding.global_shape(), placements};
}

Sharding spread_over(const Sharding& sharding, Axes axes, unsigned dims) {
  Sharding spread = with_placement(sharding, axes, Replicate());
  for (int axis = 0; axis < sharding.mesh_shape().axes(); ++axis) {
    if (!contains(axes, axis)) continue;
    Sharding best = spread;
    for (int dim = 0; dim < sharding.dims(); ++dim) {
      const Sharding cut = with_placement(spread, only(axis), Shard(dim));
      if (contains(dims, dim) && most_elements(cut) < most_elements(best)) best = cut;
    }
    spread = best;
  }
  return spread;
}

Sharding cuts_of_dims(const Sharding& sharding, int first_dim, int dims) {
  std::vector<Placement> placements = sharding.placements();
  for (Placement& placement : placements) {
    const int dim = placement.dim() - first_dim;
    placement =
        placement.is_cut() && dim >= 0 && dim < dims ? placement.with_dim(dim) : Replicate();
  }
  return {sharding.mesh_shape(), std::span(sharding.global_shape()).subspan(first_dim, dims),
          placements};
}

}  // namespace ostraka::detail
