// Sharded Views over the user's own memory.
#pragma once

#include <ostraka/view/sharded_view.hpp>

namespace ostraka {
namespace detail {

AnyShardedView wrap(const std::string& label, Piece piece, const Mesh& mesh,
                    const PlacementSpec& placements, const Shape& shape);
AnyShardedView from_local(const std::string& label, Piece piece, const Mesh& mesh,
                          const PlacementSpec& placements);

}  // namespace detail

/// Takes `view` as this rank's piece of a tensor of the given shape. No copy, no communication.
template <class DataType, class... Properties>
ShardedView<DataType, Properties...> wrap(const Kokkos::View<DataType, Properties...>& view,
                                          const Mesh& mesh, const PlacementSpec& placements,
                                          const Shape& shape) {
  return detail::wrap(view.label(), detail::piece_of(view), mesh, placements, shape);
}

template <class DataType, class... Properties>
ShardedView<DataType, Properties...> wrap(const Kokkos::View<DataType, Properties...>& view,
                                          const Mesh& mesh, const Sharding& sharding) {
  return wrap(view, mesh, sharding, sharding.global_shape());
}

/// Like `wrap`, but finds the global shape from the pieces, which may be uneven. Collective over
/// the mesh; a rank outside it gets a tensor whose extents are zero.
template <class DataType, class... Properties>
ShardedView<DataType, Properties...> from_local(const Kokkos::View<DataType, Properties...>& view,
                                                const Mesh& mesh, const PlacementSpec& placements) {
  return detail::from_local(view.label(), detail::piece_of(view), mesh, placements);
}

}  // namespace ostraka
