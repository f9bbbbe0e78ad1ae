#pragma once

#include <ostraka/view/detail/typed_piece.hpp>

namespace ostraka::detail {

/// A View of two dims, with its type erased. Unlike a `Piece`, it never allocates.
struct Matrix {
  Matrix() = default;

  template <KokkosView View>
  Matrix(const View& view)
      : data(static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(view.data())))),
        type(element_type_of<typename View::value_type>),
        space(memory_of<typename View::memory_space>().space),
        read_only(std::is_const_v<typename View::value_type>),
        rows(static_cast<std::int64_t>(view.extent(0))),
        columns(static_cast<std::int64_t>(view.extent(1))),
        row_stride(static_cast<std::int64_t>(view.stride(0))),
        column_stride(static_cast<std::int64_t>(view.stride(1))),
        owner(tracker_of(view)) {
    static_assert(dims_of<View> == 2, "token routing takes Views of two dims");
  }

  /// Throws `ShardingError` unless the piece has two dims.
  Matrix(const Piece& piece);

  std::byte* data = nullptr;
  ElementType type;
  Space space = Space::host;
  bool read_only = false;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_stride = 0;  ///< In elements.
  std::int64_t column_stride = 0;
  Tracker owner;
};

}  // namespace ostraka::detail
