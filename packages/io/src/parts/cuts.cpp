#include "parts/cuts.hpp"

#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail {

Cuts::Cuts(const Sharding& sharding, Axes axes) {
  for (int axis = 0; axis < sharding.mesh_shape().axes(); ++axis) {
    if (contains(axes, axis)) add(sharding.mesh_shape().size(axis), sharding.placements()[axis]);
  }
}

Axes axes_where(const Sharding& sharding, bool (Placement::*is_of_kind)() const) {
  Axes axes = 0;
  for (int axis = 0; axis < sharding.mesh_shape().axes(); ++axis) {
    if ((sharding.placements()[axis].*is_of_kind)() && sharding.mesh_shape().size(axis) > 1) {
      axes |= only(axis);
    }
  }
  return axes;
}

std::optional<std::pair<Placement, int>> cyclic_cut(const Sharding& sharding, int dim) {
  const std::vector<AxisCut>& cuts = state_of(sharding).cuts[dim];
  if (cuts.size() != 1) return std::nullopt;
  const Placement& placement = sharding.placements()[cuts[0].axis()];
  if (placement.kind() != Placement::Kind::block_cyclic) return std::nullopt;
  return std::pair(placement, static_cast<int>(cuts[0].size()));
}

std::optional<Sharding> sharding_of_box(const Sharding& sharding, const Box& box) {
  std::vector<std::int64_t> shape = sharding.global_shape();
  std::vector<Placement> placements = sharding.placements();
  for (int axis = 0; axis < sharding.mesh_shape().axes(); ++axis) {
    if (sharding.mesh_shape().size(axis) == 1) placements[axis] = Replicate{};
  }
  for (int dim = 0; dim < sharding.dims(); ++dim) {
    if (box[dim] == Interval{0, shape[dim]}) continue;
    shape[dim] = box[dim].end - box[dim].begin;
    // Each cut deals out what the one before it has left a rank.
    std::int64_t skipped = box[dim].begin;
    const std::vector<AxisCut>& cuts = state_of(sharding).cuts[dim];
    for (const AxisCut& cut : cuts) {
      Placement& placement = placements[cut.axis()];
      if (placement.kind() != Placement::Kind::block_cyclic) return std::nullopt;
      const std::int64_t block = placement.block(), turn = skipped / block % cut.size();
      if (skipped % block != 0 || (turn != 0 && &cut != &cuts.back())) return std::nullopt;
      placement = BlockCyclic(dim, block, (placement.first() + turn) % cut.size());
      skipped /= cut.size();
    }
  }
  return Sharding(sharding.mesh_shape(), shape, placements);
}

}  // namespace ostraka::detail
