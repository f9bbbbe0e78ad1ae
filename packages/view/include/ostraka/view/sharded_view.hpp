/// @file
/// Calls are local unless they say otherwise. A shape, placements or a type that does not fit is a
/// `ShardingError`.
#pragma once

#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka {

/// A `Kokkos::View` that knows which part of a global tensor it holds. It takes a View's template
/// arguments and has its reference semantics.
template <class DataType, class... Properties>
class ShardedView : public AnyShardedView {
 public:
  /// The type of a piece.
  using view_type = Kokkos::View<DataType, Properties...>;
  /// As `view_type` has it.
  using value_type = typename view_type::value_type;
  /// As `view_type` has it.
  using array_layout = typename view_type::array_layout;
  /// As `view_type` has it.
  using memory_space = typename view_type::memory_space;
  /// As `view_type` has it.
  using execution_space = typename view_type::execution_space;

  ShardedView() = default;

  /// Allocates zeros. Local.
  ShardedView(const std::string& label, const Mesh& mesh, const Shape& shape,
              const PlacementSpec& placements)
      : ShardedView(allocate(label, mesh, shape, placements, default_order(), false)) {}

  ShardedView(const std::string& label, const Mesh& mesh, const Sharding& sharding)
      : ShardedView(label, mesh, sharding.global_shape(), sharding) {}

  /// Allocates zeros that the node's other ranks can read. Collective over the mesh.
  ShardedView(const std::string& label, const Mesh& mesh, const Shape& shape,
              const PlacementSpec& placements, NodeShared /*tag*/)
      : ShardedView(allocate(label, mesh, shape, placements, default_order(), true)) {}

  /// Allocates zeros in any memory order; one other than the layout's needs `LayoutStride`.
  ShardedView(const std::string& label, const Mesh& mesh, const Shape& shape,
              const PlacementSpec& placements, const Order& order)
      : ShardedView(allocate(label, mesh, shape, placements, order, false)) {}

  ShardedView(const std::string& label, const Mesh& mesh, const Shape& shape,
              const PlacementSpec& placements, const Order& order, NodeShared /*tag*/)
      : ShardedView(allocate(label, mesh, shape, placements, order, true)) {}

  /// Shares the data. Throws `ShardingError` on a wrong type, rank, space or order.
  ShardedView(const AnyShardedView& other) : AnyShardedView(other) {
    if (is_allocated()) require<view_type>();
  }

  /// The same, but a call's new result, which nothing else can see, takes this View's layout.
  ShardedView(AnyShardedView&& other)
      : AnyShardedView(has_fixed_order ? reordered_if_unshared(other, default_order()) : other) {
    if (is_allocated()) require<view_type>();
  }

  /// This rank's piece, with no copy. It may outlive the tensor and the mesh.
  view_type local() const { return AnyShardedView::local<DataType, Properties...>(); }
  using AnyShardedView::local;

  /// The first element of this rank's piece.
  value_type* data() const { return static_cast<value_type*>(AnyShardedView::data()); }

  /// As `AnyShardedView::item`, by default in the elements' own type. Collective.
  template <class T = std::remove_const_t<value_type>>
  T item() const {
    return AnyShardedView::item<T>();
  }

 private:
  /// @cond
  // Doxygen misreads this comparison.
  static constexpr bool has_fixed_order =
      detail::dims_of<view_type> > 1 && !detail::has_layout<view_type, Kokkos::LayoutStride>;
  /// @endcond

  static Order default_order() {
    return detail::has_layout<view_type, Kokkos::LayoutStride> ? Order()
                                                               : detail::form_of<view_type>().order;
  }

  static AnyShardedView allocate(const std::string& label, const Mesh& mesh, const Shape& shape,
                                 const PlacementSpec& placements, const Order& order,
                                 bool node_shared) {
    detail::Form form = detail::form_of<view_type>();
    form.order = order;
    return detail::allocate(label, mesh, shape, placements, form, detail::Contents::zeros,
                            node_shared);
  }
};

namespace detail {

template <class View>
struct WritableOf;

template <class DataType, class... Properties>
struct WritableOf<Kokkos::View<DataType, Properties...>> {
  using View = Kokkos::View<DataType, Properties...>;
  using Traits = typename View::traits;
  static constexpr bool plain = !std::is_const_v<typename View::value_type> &&
                                std::is_same_v<typename Traits::memory_traits,
                                               typename Kokkos::View<DataType>::memory_traits>;
  using type =
      std::conditional_t<plain, ShardedView<DataType, Properties...>,
                         ShardedView<typename Traits::non_const_data_type,
                                     typename Traits::array_layout, typename Traits::device_type>>;
};

/// The type of a result that is allocated for a View: the same, but writable and owning.
template <class DataType, class... Properties>
using ResultOf = typename WritableOf<Kokkos::View<DataType, Properties...>>::type;

}  // namespace detail
}  // namespace ostraka
