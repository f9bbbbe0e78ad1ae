#include "move/terms.hpp"

namespace ostraka::cli {

TermGroup::TermGroup(const Sharding& sharding, int rank) {
  const MeshShape& mesh = sharding.mesh_shape();
  for (int axis = 0; axis < mesh.axes(); ++axis) {
    const Placement& placement = sharding.placements()[axis];
    const int size = mesh.size(axis), coordinate = mesh.coordinate(rank, axis);
    if (!placement.is_partial()) {
      id = id * size + coordinate;
    } else if (placement.op() == ReduceOp::avg) {
      sample = sample * size + coordinate;
      averaged *= size;
    } else {
      op = placement.op();
      term = term * size + coordinate;
      terms *= size;
    }
  }
}

}  // namespace ostraka::cli
