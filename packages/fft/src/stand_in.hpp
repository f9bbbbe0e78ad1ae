// Moves take Views, and a transform's stages are bare memory.
#pragma once

#include <algorithm>

#include "comm/mesh_state.hpp"
#include "local_fft.hpp"

namespace ostraka::detail::fft {

inline Array array_in(const Piece& piece) {
  Array array{piece.data, piece.strides};
  for (std::int64_t& stride : array.strides) stride *= piece.type.bytes;
  return array;
}

inline DimArray extents_of(const Sharding& sharding, int position) {
  DimArray extents{};
  std::ranges::copy(sharding.local_shape(position), extents.begin());
  return extents;
}

/// A View whose memory is chosen anew for each call.
struct StandIn {
  /// It takes its ranks, label and memory space from `like`.
  void describe(const Tensor& like, const Sharding& sharding, ElementType type) const {
    tensor->label = like.label;
    tensor->sharding = sharding;
    join(like.mesh);
    static_cast<Form&>(tensor->piece) = {type, sharding.dims(), like.piece.memory, false,
                                         true, like.piece.order};
    tensor->piece.extents = extents_of(sharding, like.mesh.rank());
  }

  /// Takes the mesh's ranks, in the shape of its own sharding.
  void join(const Mesh& mesh) const {
    const MeshShape& shape = tensor->sharding.mesh_shape();
    tensor->mesh = shape.axes() == mesh.shape().axes() ? mesh : reshaped_mesh(mesh, shape);
  }
  /// A plan in a cache must not keep a mesh alive.
  void leave_mesh() const { tensor->mesh = {}; }

  void point_at(const Array& array, const Order& order) const {
    Piece& piece = tensor->piece;
    piece.data = array.data;
    piece.order = order;
    for (int dim = 0; dim < piece.dims; ++dim)
      piece.strides[dim] = array.strides[dim] / piece.type.bytes;
  }

  std::shared_ptr<Tensor> tensor = std::make_shared<Tensor>();
  AnyShardedView view{std::shared_ptr<const Tensor>(tensor)};
};

}  // namespace ostraka::detail::fft
