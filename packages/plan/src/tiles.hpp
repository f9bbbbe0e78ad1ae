#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <ostraka/plan/detail/tile.hpp>
#include <vector>

#include "index_list.hpp"

namespace ostraka::detail {

/// Gives a tile one more dim.
void append_dim(Tile& tile, const Segments& segments);

/// The same indices, for a copy between two pieces that are both numbered as the target is.
Tile target_to_target(const Tile& tile);
/// Whether that leaves every element at its position.
bool is_in_target_order(const Tile& tile);
Segments target_to_target(std::vector<Segment> segments);

/// A way to cut tiles into boxes of near-equal size, one for each rank that reduces.
class Slicing {
 public:
  /// One slice.
  Slicing() { counts_.fill(1); }
  /// At most `wanted` slices for tiles of about these extents, cutting outer dims where it can.
  Slicing(int dims, const DimArray& extents, int wanted);

  int count() const { return total_; }
  int count(int dim) const { return counts_[dim]; }
  /// Which of a dim's slices the slice of this number has.
  int coordinate(int slice, int dim) const { return slice / stride(dim) % counts_[dim]; }
  int stride(int dim) const;

  /// The positions of one of a dim's slices. Only late ones can be empty.
  Interval positions(std::int64_t extent, int dim, int coordinate) const;
  Segments of(const Segments& segments, int dim, int coordinate) const;
  std::int64_t elements(const Tile& tile, int slice) const;
  /// Nothing if the slice is empty or past `count()`.
  std::optional<Tile> of(const Tile& tile, int slice) const;

 private:
  std::array<int, max_dims> counts_{};
  int total_ = 1;
};

}  // namespace ostraka::detail
