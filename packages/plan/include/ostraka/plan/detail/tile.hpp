#pragma once

#include <array>
#include <cstdint>
#include <ostraka/sharding/limits.hpp>
#include <vector>

namespace ostraka::detail {

/// One number for each dim; entries past the tensor's dims are unused.
using DimArray = std::array<std::int64_t, max_dims>;

/// `count` blocks of `length` consecutive indices, as local indices of both ends of a move.
struct Segment {
  std::int64_t position = 0;  ///< Sum of length * count over the dim's earlier segments.
  std::int64_t length = 0;
  std::int64_t count = 1;
  std::int64_t source_start = 0;
  std::int64_t source_stride = 0;
  std::int64_t target_start = 0;
  std::int64_t target_stride = 0;

  friend bool operator==(const Segment&, const Segment&) = default;
};

/// What one rank owes another: the product of each dim's segments. Never empty.
///
/// Numbering a dim's indices segment by segment, block by block, gives its *positions*, and makes
/// the tile a dense array of `extents`. Both ends of a message hold equal tiles.
struct Tile {
  int dims = 0;
  DimArray extents{};
  std::array<int, max_dims + 1> first_segment{};  ///< Dim d has [first_segment[d], [d + 1]).
  std::vector<Segment> segments;
  int source_box = 0;  ///< Which one the indices are in, if a rank holds several boxes.
  int target_box = 0;

  std::int64_t elements() const {
    std::int64_t product = 1;
    for (int d = 0; d < dims; ++d) product *= extents[d];
    return product;
  }

  friend bool operator==(const Tile&, const Tile&) = default;
};

}  // namespace ostraka::detail
