#pragma once

#include <array>
#include <ostraka/sharding/limits.hpp>
#include <ostraka/sharding/run.hpp>
#include <span>
#include <vector>

#include "coordinate_filter.hpp"
#include "index_list.hpp"

namespace ostraka::detail {

/// Who has, or needs, which indices: all that the direct planner knows of either end of a move.
///
/// A piece is the product of its dims' runs. A *part* is one dim's runs, and is named by the first
/// position that has them; a piece is named likewise. The pieces of a source must not overlap.
class Ownership {
 public:
  /// A piece, and which entry of each dim's list of parts it has.
  struct Piece {
    int position = 0;
    std::array<int, max_dims> parts{};
  };

  virtual ~Ownership() = default;

  virtual int dims() const = 0;

  /// Replaces `runs` with a position's, in local order. They may come in any global order, and a
  /// target's may repeat an index.
  virtual void find_runs(int position, int dim, std::vector<Run>& runs) const = 0;

  /// Adds the parts that hold any of the indices and that the filter allows. A few more do no harm.
  virtual void find_parts(int dim, const IndexList& indices, const CoordinateFilter& filter,
                          std::vector<int>& parts) const = 0;

  /// The pieces that are made of these parts, given as one list for each dim.
  virtual std::vector<Piece> find_pieces(std::span<const std::vector<int>> parts) const = 0;
};

}  // namespace ostraka::detail
