/// @file
/// Between a sharded tensor and the whole of it. All are collective over the mesh. A root or
/// placements that do not fit are a `ShardingError`.
#pragma once

#include <ostraka/view/redistribute.hpp>

namespace ostraka {
namespace detail {

AnyShardedView distribute(const std::string& label, const Piece& whole, const Mesh& mesh,
                          const PlacementSpec& placements, int root);

}  // namespace detail

/// Spreads the View of the rank at position `root` over the mesh. Other ranks' Views are not read.
template <class DataType, class... Properties>
detail::ResultOf<DataType, Properties...> distribute(
    const Kokkos::View<DataType, Properties...>& whole, const Mesh& mesh,
    const PlacementSpec& placements, int root = 0) {
  return detail::distribute(whole.label(), detail::piece_of(whole), mesh, placements, root);
}

/// The tensor on a mesh of the one rank at position `root`.
AnyShardedView gather(const AnyShardedView& view, int root = 0);

/// The whole tensor on the rank at position `root`, and an empty View on the others.
template <class DataType, class... Properties>
typename detail::ResultOf<DataType, Properties...>::view_type gather(
    const ShardedView<DataType, Properties...>& view, int root = 0) {
  const AnyShardedView& erased = view;
  return detail::ResultOf<DataType, Properties...>(gather(erased, root)).local();
}

/// The tensor with `R` on every axis, so that each member's `local()` is the whole of it.
template <detail::Sharded Source>
detail::ResultFor<Source> replicate(const Source& view) {
  return redistribute(view, std::vector<Placement>(view.mesh().shape().axes()));
}

}  // namespace ostraka
