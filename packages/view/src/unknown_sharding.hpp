#pragma once

#include <ostraka/sharding/sharding.hpp>
#include <vector>

namespace ostraka::detail {

/// For a rank outside the mesh that has not been told the shape: the placements, on extents of
/// zero.
inline Sharding unknown_sharding(const MeshShape& mesh, const PlacementSpec& placements, int dims) {
  if (placements.sharding() != nullptr) return *placements.sharding();
  std::vector<Placement> resolved = placements.resolve(mesh, dims);
  for (Placement& placement : resolved) {
    if (placement.kind() == Placement::Kind::sizes) placement = Shard{placement.dim()};
  }
  return {mesh, std::vector<std::int64_t>(dims, 0), resolved};
}

}  // namespace ostraka::detail
