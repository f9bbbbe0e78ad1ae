// From Kokkos Views to pieces and back.
#pragma once

#include <ostraka/view/detail/piece.hpp>

namespace ostraka::detail {

template <class View>
inline constexpr int dims_of = static_cast<int>(View::traits::rank);

template <class View, class Layout>
inline constexpr bool has_layout = std::is_same_v<typename View::array_layout, Layout>;

template <class View, class DataType>
using PlainView = Kokkos::View<DataType, typename View::array_layout, typename View::memory_space>;

template <KokkosView View>
Form form_of() {
  using Value = typename View::value_type;
  constexpr bool left = has_layout<View, Kokkos::LayoutLeft>;
  constexpr bool strided = has_layout<View, Kokkos::LayoutStride>;
  static_assert(left || strided || has_layout<View, Kokkos::LayoutRight>,
                "Ostraka takes LayoutLeft, LayoutRight and LayoutStride");
  static_assert(
      std::is_trivially_copyable_v<Value> || element_type_of<Value>.kind != ElementKind::opaque,
      "Ostraka moves elements as bytes, so they must be trivially copyable");
  return {element_type_of<Value>,
          dims_of<View>,
          &memory_of<typename View::memory_space>(),
          std::is_const_v<Value>,
          strided,
          left ? Order::left(dims_of<View>) : Order::right(dims_of<View>)};
}

/// The extents that a View's type fixes, and zero for the others.
template <KokkosView View>
DimArray static_extents() {
  DimArray extents{};
  for (int d = static_cast<int>(View::traits::rank_dynamic); d < dims_of<View>; ++d) {
    extents[d] = static_cast<std::int64_t>(View::static_extent(d));
  }
  return extents;
}

template <KokkosView View>
Piece piece_of(const View& view) {
  Piece piece;
  static_cast<Form&>(piece) = form_of<View>();
  piece.data = static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(view.data())));
  piece.owner = tracker_of(view);
  if constexpr (dims_of < View >> 0) {
    for (int d = 0; d < dims_of<View>; ++d) {
      piece.extents[d] = static_cast<std::int64_t>(view.extent(d));
      piece.strides[d] = static_cast<std::int64_t>(view.stride(d));
    }
  }
  if constexpr (has_layout<View, Kokkos::LayoutStride>) {
    piece.order = order_of_strides(piece.dims, piece.extents, piece.strides);
  } else if constexpr (dims_of<View> > 1) {
    if (view.size() != 0 && !view.span_is_contiguous()) {
      piece.padded_view = std::make_shared<PlainView<View, typename View::data_type>>(view);
    }
  }
  return piece;
}

/// The piece as a View that shares its ownership. The piece must have the View's form.
template <KokkosView View>
View view_of(const Piece& piece) {
  constexpr bool strided = has_layout<View, Kokkos::LayoutStride>;
  if (dims_of<View> == 0 && piece.data == nullptr) return View();
  if constexpr (!strided && dims_of < View >> 1) {
    if (const void* padded = piece.padded_view.get()) {
      if constexpr (std::is_const_v<typename View::value_type>) {
        using Constant = PlainView<View, typename View::data_type>;
        if (piece.read_only) return *static_cast<const Constant*>(padded);
      }
      return *static_cast<const PlainView<View, typename View::non_const_data_type>*>(padded);
    }
  }
  typename View::array_layout layout;
  const DimArray fixed = static_extents<View>();
  for (int d = 0; d < dims_of<View>; ++d) {
    layout.dimension[d] = static_cast<std::size_t>(fixed[d] != 0 ? fixed[d] : piece.extents[d]);
    if constexpr (strided) layout.stride[d] = static_cast<std::size_t>(piece.strides[d]);
  }
  return with_owner(View(reinterpret_cast<typename View::value_type*>(piece.data), layout),
                    piece.owner);
}

}  // namespace ostraka::detail
