#pragma once

#include <cstdint>
#include <ostraka/plan/detail/box.hpp>
#include <ostraka/plan/detail/tile.hpp>
#include <ostraka/sharding/run.hpp>
#include <span>
#include <vector>

namespace ostraka::detail {

/// A run and the local index of its first index.
struct LocalRun {
  Run run;
  std::int64_t local = 0;
};

/// The part of a rank's runs along one dim that lies in a window.
struct IndexList {
  /// With `renumber`, local indices count only those in the window, as in a stage.
  void assign(std::span<const Run> all, Interval window = {}, bool renumber = false);

  std::vector<LocalRun> runs;
  std::int64_t size = 0;
  bool ascending = true;  ///< Whether each run ends before the next one starts.
};

/// A tile's segments along one dim.
struct Segments {
  /// Sets the segment's position, and joins it to the last one if it continues it on both sides.
  void add(Segment segment);

  std::vector<Segment> list;
  std::int64_t extent = 0;
};

/// The indices that both lists hold. The number of segments does not grow with the number of
/// periods that two runs have in common.
Segments intersect(const IndexList& source, const IndexList& target);

}  // namespace ostraka::detail
