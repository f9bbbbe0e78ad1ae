/// @file
/// Sharded Views over the user's own memory. `wrap` is local, and `from_local` collective. A piece
/// that does not fit is a `ShardingError`.
#pragma once

#include <cstddef>
#include <ostraka/view/sharded_view.hpp>
#include <vector>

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

/// For `wrap` of a pointer.
struct WrapOptions {
  /// Of this rank's piece, in elements, one for each dim. None means row-major without gaps. Like a
  /// View's layout they are part of the type: all ranks give some, and it is `LayoutStride`, or
  /// none.
  std::vector<std::int64_t> strides{};
  Space space = Space::host;  ///< Where the pointer points.
};

/// Takes the memory at `data` as this rank's piece. It must outlive the tensor and its aliases.
/// No copy, no communication. Where the piece is empty, as outside the mesh, neither the pointer
/// nor the strides' values count.
AnyShardedView wrap(void* data, ElementType type, const Mesh& mesh, const PlacementSpec& placements,
                    const Shape& shape, const WrapOptions& options = {});

/// The same, read-only.
AnyShardedView wrap(const void* data, ElementType type, const Mesh& mesh,
                    const PlacementSpec& placements, const Shape& shape,
                    const WrapOptions& options = {});

/// For a rank that holds nothing of a writable tensor.
inline AnyShardedView wrap(std::nullptr_t, ElementType type, const Mesh& mesh,
                           const PlacementSpec& placements, const Shape& shape,
                           const WrapOptions& options = {}) {
  return wrap(static_cast<void*>(nullptr), type, mesh, placements, shape, options);
}

/// Like `wrap`, but finds the global shape from the pieces, which may be uneven. Collective over
/// the mesh; a rank outside it gets a tensor whose extents are zero.
template <class DataType, class... Properties>
ShardedView<DataType, Properties...> from_local(const Kokkos::View<DataType, Properties...>& view,
                                                const Mesh& mesh, const PlacementSpec& placements) {
  return detail::from_local(view.label(), detail::piece_of(view), mesh, placements);
}

}  // namespace ostraka
