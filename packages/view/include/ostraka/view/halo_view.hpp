/// @file
/// Calls are local unless they say otherwise. A shape, placements or a halo that does not fit is a
/// `ShardingError`.
#pragma once

#include <ostraka/view/boxed_view.hpp>
#include <ostraka/view/sharded_view.hpp>

namespace ostraka {

/// The ghost cells around each piece. A list has an entry for each dim, or one for all of them.
struct Halo {
  /// `2`, or `{1, 3}` for one cell below the piece and three above it.
  struct Width {
    template <detail::Integral T>
    Width(T both) : Width(both, both) {}
    Width(detail::Integer cells_below, detail::Integer cells_above)
        : below(cells_below.value), above(cells_above.value) {}

    std::int64_t below;  ///< The ghost cells before the piece.
    std::int64_t above;  ///< The ghost cells after it.
  };

  std::vector<Width> widths{1};  ///< How far the ghost cells reach along each dim.
  /// Ghost cells beyond the ends of a dim that is not periodic are the caller's.
  std::vector<bool> periodic{false};
  /// Whether cells that lie outside the piece in several dims are exchanged too.
  bool corners = true;
};

namespace detail {

/// A `HaloView` with its type erased.
class AnyHaloView {
 public:
  /// The global index for which index 0 of `local()` stands. It is negative before the tensor.
  std::int64_t offset(int dim) const;

 protected:
  AnyHaloView() = default;
  /// `fixed` has the extents that the View's type fixes.
  AnyHaloView(const std::string& label, const Mesh& mesh, const Shape& shape,
              const PlacementSpec& placements, const Halo& halo, const Form& form,
              const DimArray& fixed, bool node_shared);
  AnyHaloView(const std::string& label, Piece piece, const Mesh& mesh, const Shape& shape,
              const PlacementSpec& placements, const Halo& halo, const DimArray& fixed);

  /// Finds the shape from the pieces. Collective.
  AnyHaloView(const std::string& label, Piece piece, const Mesh& mesh,
              const PlacementSpec& placements, const Halo& halo, const DimArray& fixed);

  AnyShardedView tensor_;  ///< Its piece includes the ghost cells.
  AnyShardedView interior_;

 private:
  friend class FieldsOr<AnyHaloView>;
};

}  // namespace detail

/// A sharded View whose pieces are surrounded by ghost cells, which a `HaloExchange` fills.
/// It takes a View's template arguments and has its reference semantics. `offset(dim)` is the
/// global index for which index 0 of `local()` stands; it is negative before the tensor.
template <class DataType, class... Properties>
class HaloView : public detail::AnyHaloView {
 public:
  /// The type of a piece with its ghost cells.
  using view_type = Kokkos::View<DataType, Properties...>;
  /// The type of the tensor without them.
  using interior_type =
      ShardedView<DataType, Kokkos::LayoutStride, typename view_type::memory_space>;

  HaloView() = default;

  /// Allocates zeros. Local.
  HaloView(const std::string& label, const Mesh& mesh, const Shape& shape,
           const PlacementSpec& placements, const Halo& halo)
      : AnyHaloView(label, mesh, shape, placements, halo, detail::form_of<view_type>(),
                    detail::static_extents<view_type>(), false) {}

  /// Allocates zeros that the node's other ranks can read. Collective over the mesh.
  HaloView(const std::string& label, const Mesh& mesh, const Shape& shape,
           const PlacementSpec& placements, const Halo& halo, NodeShared /*tag*/)
      : AnyHaloView(label, mesh, shape, placements, halo, detail::form_of<view_type>(),
                    detail::static_extents<view_type>(), true) {}

  /// This rank's piece with its ghost cells.
  view_type local() const { return tensor_.local<DataType, Properties...>(); }
  /// The tensor without its ghost cells, in the same memory.
  interior_type interior() const { return interior_; }

 private:
  template <class D, class... P>
  friend HaloView<D, P...> wrap(const Kokkos::View<D, P...>& view, const Mesh& mesh,
                                const PlacementSpec& placements, const Shape& shape,
                                const Halo& halo);
  template <class D, class... P>
  friend HaloView<D, P...> from_local(const Kokkos::View<D, P...>& view, const Mesh& mesh,
                                      const PlacementSpec& placements, const Halo& halo);

  HaloView(const view_type& view, const Mesh& mesh, const PlacementSpec& placements,
           const Halo& halo)
      : AnyHaloView(view.label(), detail::piece_of(view), mesh, placements, halo,
                    detail::static_extents<view_type>()) {}
  HaloView(const view_type& view, const Mesh& mesh, const PlacementSpec& placements,
           const Shape& shape, const Halo& halo)
      : AnyHaloView(view.label(), detail::piece_of(view), mesh, shape, placements, halo,
                    detail::static_extents<view_type>()) {}
};

/// Takes `view` as this rank's piece, ghost cells included. No copy, no communication.
template <class D, class... P>
HaloView<D, P...> wrap(const Kokkos::View<D, P...>& view, const Mesh& mesh,
                       const PlacementSpec& placements, const Shape& shape, const Halo& halo) {
  return {view, mesh, placements, shape, halo};
}

/// The same, but finds the global shape from the pieces, which may be uneven. Collective over the
/// mesh.
template <class D, class... P>
HaloView<D, P...> from_local(const Kokkos::View<D, P...>& view, const Mesh& mesh,
                             const PlacementSpec& placements, const Halo& halo) {
  return {view, mesh, placements, halo};
}

}  // namespace ostraka
