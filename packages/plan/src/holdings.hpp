#pragma once

#include <optional>

#include "index_list.hpp"
#include "tree_move.hpp"

namespace ostraka::detail {

/// The product of one list of indices for each dim.
using Holding = std::array<IndexList, max_dims>;

/// What each rank holds of a slab between the steps of a tree plan: the elements that some set of
/// source pieces has and some set of target pieces needs. Both sets are products over the axes.
class Holdings {
 public:
  Holdings(const TreePlan& plan, const Box& slab) : plan_(plan), slab_(slab) {}

  /// Numbered densely, as a stage is. Nothing if it is empty.
  std::optional<Holding> between_steps(int position, const TreePlan::Boundaries& at) const;

  /// The part of a position's own piece in the slab, and in its slice of an all-reduce. Local
  /// indices count what lies in `frame`. Nothing if the rank holds none of it at this point.
  std::optional<Holding> of_end(const TreeMove::End& end, int position,
                                const TreePlan::Boundaries& at, const Box& frame) const;

 private:
  using Coordinates = std::array<std::vector<int>, max_axes>;

  bool is_active(int position, const TreePlan::Boundaries& at) const;
  /// False if a set has no coordinate that holds anything.
  bool find_coordinates(int position, const TreePlan::Boundaries& at, Coordinates& sources,
                        Coordinates& targets) const;
  IndexList indices(int dim, const Coordinates& sources, const Coordinates& targets) const;
  /// The rank's slice of the indices that its group shares before an all-reduce.
  Interval slice(int position, const TreePlan::Boundaries& at, const IndexList& shared) const;
  bool is_sliced(const TreePlan::Boundaries& at) const;

  const TreePlan& plan_;
  Box slab_;
};

}  // namespace ostraka::detail
