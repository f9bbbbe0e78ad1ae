#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>
#include <ostraka/sharding/sharding.hpp>
#include <vector>

namespace ostraka::detail {

/// Who holds a global index, and where in its piece, for kernels. Of copies, it names the one at
/// this rank's coordinates.
class Owners {
 public:
  struct Location {
    int shift = 0;            ///< From this rank's position to the holder's.
    unsigned other_axes = 0;  ///< A bit for each axis on which their coordinates differ.
    std::int64_t index = 0;   ///< In the holder's piece, as is the next.
    std::int64_t extent = 0;
  };

  Owners() = default;
  /// Lists the bounds of explicit sizes. Kernels need a copy of those, which `read_bounds_at`
  /// names.
  Owners(const Sharding& sharding, int position, std::vector<std::int64_t>& bounds);
  void read_bounds_at(const std::int64_t* copy) { bounds_ = copy; }

  KOKKOS_INLINE_FUNCTION int position() const { return position_; }
  KOKKOS_INLINE_FUNCTION std::int64_t extent(int dim) const { return extents_[dim]; }

  /// The index must be in range.
  KOKKOS_INLINE_FUNCTION Location locate(int dim, std::int64_t index) const {
    Location at{0, 0, index, extents_[dim]};
    std::int64_t part = 0;
    for (int number = first_level_[dim]; number < first_level_[dim + 1]; ++number) {
      const Level& level = levels_[number];
      const auto coordinate = static_cast<int>(descend(level, part, at));
      part = part * level.size + coordinate;
      at.shift += (coordinate - level.own) * level.stride;
      at.other_axes |= coordinate != level.own ? 1U << level.axis : 0U;
    }
    return at;
  }

 private:
  /// One axis's cut.
  struct Level {
    Placement::Kind kind;
    int axis, size, stride, own;
    std::int64_t step;   ///< A factor, a block, or the chunk of a dim's first cut.
    std::int64_t first;  ///< The coordinate of the first block, or the place of the bounds.
  };

  KOKKOS_INLINE_FUNCTION static std::int64_t chunk_of(std::int64_t extent, std::int64_t parts) {
    return extent == 0 ? 0 : (extent - 1) / parts + 1;
  }
  KOKKOS_INLINE_FUNCTION static std::int64_t share_of(std::int64_t extent, std::int64_t chunk,
                                                      std::int64_t coordinate) {
    const std::int64_t rest = extent - coordinate * chunk;
    return rest < 0 ? 0 : rest < chunk ? rest : chunk;
  }

  /// As `AxisCut`, which kernels cannot call. Returns the coordinate, and narrows `at` to its
  /// share.
  KOKKOS_INLINE_FUNCTION std::int64_t descend(const Level& level, std::int64_t part,
                                              Location& at) const {
    const std::int64_t index = at.index, extent = at.extent, size = level.size;
    std::int64_t coordinate = 0;
    if (level.kind == Placement::Kind::sizes) {
      const std::int64_t* const bounds = bounds_ + level.first + part * (size + 1);
      for (std::int64_t left = size; left > 1; left -= left / 2) {
        if (bounds[coordinate + left / 2] <= index) coordinate += left / 2;
      }
      at.index -= bounds[coordinate];
      at.extent = bounds[coordinate + 1] - bounds[coordinate];
    } else if (level.kind == Placement::Kind::balanced) {
      const std::int64_t shorter = extent / size, longer = extent % size;
      coordinate =
          index < longer * (shorter + 1) ? index / (shorter + 1) : (index - longer) / shorter;
      at.index -= coordinate * shorter + (coordinate < longer ? coordinate : longer);
      at.extent = shorter + (coordinate < longer ? 1 : 0);
    } else if (level.kind == Placement::Kind::block_cyclic) {
      const std::int64_t block = index / level.step, turn = block % size,
                         blocks = extent / level.step;
      coordinate = (turn + level.first) % size;
      at.index = block / size * level.step + index % level.step;
      at.extent = (turn < blocks ? chunk_of(blocks - turn, size) : 0) * level.step +
                  (blocks % size == turn ? extent % level.step : 0);
    } else if (level.kind == Placement::Kind::strided) {
      const std::int64_t group = chunk_of(extent, level.step), groups = extent / group,
                         rest = extent % group;
      const std::int64_t chunk = chunk_of(index / group < groups ? group : rest, size);
      coordinate = index % group / chunk;
      const std::int64_t of_group = share_of(group, chunk_of(group, size), coordinate);
      at.index = index / group * of_group + index % group - coordinate * chunk;
      at.extent = groups * of_group + share_of(rest, chunk_of(rest, size), coordinate);
    } else {
      const std::int64_t chunk = level.step > 0 ? level.step : chunk_of(extent, size);
      coordinate = index / chunk;
      at.index -= coordinate * chunk;
      at.extent = share_of(extent, chunk, coordinate);
    }
    return coordinate;
  }

  int position_ = 0;
  int first_level_[max_dims + 1] = {};
  std::int64_t extents_[max_dims] = {};
  Level levels_[max_axes] = {};
  const std::int64_t* bounds_ = nullptr;
};

}  // namespace ostraka::detail
