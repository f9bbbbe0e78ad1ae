// Copies whose source is contiguous along the rows and whose result is along the lanes.
#pragma once

#include <array>

#include "plane_kernels.hpp"

namespace ostraka::detail::local::OSTRAKA_ISA {

template <class T>
class TransposeLoops {
 public:
  /// The plane has one term and no B.
  OSTRAKA_TARGET static void copy(const Plane& plane, const Arguments& arguments) {
    const TransposeLoops loops(plane, arguments);
    const std::int64_t lanes = plane.lanes.extent / width * width;
    const std::int64_t rows = plane.rows.extent / width * width;
    const auto address = std::int64_t(reinterpret_cast<std::uintptr_t>(arguments.c));
    const std::int64_t cuts = address | (plane.rows.stride[tensor_c] | lanes) * T::bytes;
    if (plane.streaming && !loops.update_.reads_result() && cuts % line_bytes == 0) {
      loops.template copy_squares<line_bytes / vector_bytes, true>(arguments, lanes, rows);
    } else {
      loops.template copy_squares<1, false>(arguments, lanes, rows);
    }
    copy_edge(plane, arguments, lanes, 0, rows);
    copy_edge(plane, arguments, 0, rows, plane.rows.extent - rows);
  }

 private:
  using Real = typename T::Real;
  static constexpr int width = T::lanes;
  using Tile = std::array<Pack<T, width>, width>;

  OSTRAKA_VECTOR_INLINE TransposeLoops(const Plane& plane, const Arguments& arguments)
      : a_along_lanes_(plane.lanes.stride[tensor_a] * T::parts),
        c_along_rows_(plane.rows.stride[tensor_c] * T::parts),
        update_(arguments),
        sign_(Real(plane.conjugate[tensor_a] ? -1 : 1)) {}

  OSTRAKA_VECTOR_INLINE Tile load_transposed(const Real* a) const {
    Tile tile;
    OSTRAKA_UNROLL
    for (int i = 0; i < width; ++i) {
      tile[i] = Pack<T, width>::load(a + i * a_along_lanes_).with_imaginary_sign(sign_);
    }
    transpose(tile.data());
    return tile;
  }

  /// Takes `Count` tiles side by side, since a streamed line must be written in one go.
  template <int Count, bool Streaming>
  OSTRAKA_VECTOR_INLINE void copy_tiles(const Real* a, Real* c) const {
    std::array<Tile, Count> tiles;
    for (int t = 0; t < Count; ++t) tiles[t] = load_transposed(a + t * width * a_along_lanes_);
    OSTRAKA_UNROLL
    for (int i = 0; i < width; ++i, c += c_along_rows_) {
      for (int t = 0; t < Count; ++t) {
        if constexpr (Streaming) {
          stream_vector(c + t * width * T::parts, update_.scaled(tiles[t][i]).raw);
        } else {
          update_.contiguous(tiles[t][i], c + t * width * T::parts);
        }
      }
    }
  }

  /// Finishes each line of the source at once: lines a stride apart may all share a set of the
  /// cache. No prefetcher guesses this walk, so the lines of the next square are asked for.
  template <int Count, bool Streaming>
  OSTRAKA_VECTOR_INLINE void copy_squares(const Arguments& arguments, std::int64_t lanes,
                                          std::int64_t rows) const {
    constexpr int line = line_bytes / T::bytes, step = Count * width;
    for (std::int64_t row = 0; row < rows; row += line) {
      for (std::int64_t lane = 0; lane < lanes; lane += step) {
        const Real* a =
            reinterpret_cast<const Real*>(arguments.a) + row * T::parts + lane * a_along_lanes_;
        Real* c = reinterpret_cast<Real*>(arguments.c) + row * c_along_rows_ + lane * T::parts;
        const Real* next_a = lane + 32 < lanes ? a + 32 * a_along_lanes_ : a + line * T::parts;
        for (int i = 0; i < step; ++i) __builtin_prefetch(next_a + i * a_along_lanes_, 0, 2);
        if (!Streaming && lane % line == 0 && row + line < rows) {
          for (int i = 0; i < line; ++i) __builtin_prefetch(c + (line + i) * c_along_rows_, 0, 2);
        }
        for (std::int64_t r = 0; r < line && row + r < rows; r += width) {
          copy_tiles<Count, Streaming>(a + r * T::parts, c + r * c_along_rows_);
        }
      }
    }
  }

  /// What the tiles leave: `rows` rows, from the given lane on.
  OSTRAKA_VECTOR_INLINE static void copy_edge(Plane plane, Arguments arguments,
                                              std::int64_t first_lane, std::int64_t first_row,
                                              std::int64_t rows) {
    plane.lanes.extent -= first_lane;
    plane.rows.extent = rows;
    if (plane.lanes.extent == 0 || rows == 0) return;
    arguments.a += (first_lane * plane.lanes.stride[tensor_a] + first_row) * T::bytes;
    arguments.c += (first_lane + first_row * plane.rows.stride[tensor_c]) * T::bytes;
    PlaneLoops<T, Access::strided_alone>::combine(plane, arguments);
  }

  std::int64_t a_along_lanes_, c_along_rows_;
  Update<T> update_;
  Real sign_;
};

}  // namespace ostraka::detail::local::OSTRAKA_ISA
