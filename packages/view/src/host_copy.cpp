#include "host_copy.hpp"

#include <ostraka/view/detail/open_requests.hpp>
#include <ostraka/view/redistribute.hpp>
#include <ostraka/view/wrap.hpp>

namespace ostraka::detail {

Piece piece_on_host(const AnyShardedView& view, bool row_major) {
  const Piece& piece = tensor_of(view).piece;
  const Order rows = Order::right(piece.dims);
  finish_requests(nullptr, view, Access::read);
  fence_everything();
  if (piece.memory->space == Space::host &&
      (!row_major || piece.strides == dense_strides(rows, piece.extents))) {
    return piece;
  }
  const Mesh me = single_rank_mesh(view.mesh(), view.mesh().rank());
  const AnyShardedView copy =
      allocate(view.label(), me, piece.shape(), "R",
               {piece.type, piece.dims, &memory_of(Space::host), false, false, rows},
               Contents::uninitialized);
  redistribute(wrap(view.label(), piece, me, "R", piece.shape()), copy);
  return tensor_of(copy).piece;
}

int original_of(const Sharding& sharding, int position) {
  const MeshShape& mesh = sharding.mesh_shape();
  std::vector<int> coordinates(mesh.axes(), 0);
  for (int axis = 0; axis < mesh.axes(); ++axis) {
    if (!sharding.placements()[axis].is_replicate())
      coordinates[axis] = mesh.coordinate(position, axis);
  }
  return mesh.rank_of(coordinates);
}

}  // namespace ostraka::detail
