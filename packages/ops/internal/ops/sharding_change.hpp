#pragma once

#include "ops/einsum_plan.hpp"
#include "sharding/grid.hpp"

namespace ostraka::detail {

struct ChangeEstimate {
  Change change = Change::none;
  double received = 0;  ///< Elements, by the average rank.
  Axes along = 0;       ///< The axes along which they travel.
};

/// Compares the cuts of two shardings of one shape and mesh, without planning the move. Axes of
/// size 1 do not count, nor does the spelling of a cut.
ChangeEstimate estimate_change(const Sharding& from, const Sharding& to);

/// Whether any rank receives an element. An estimate of `sent` may be wrong where pieces are empty.
bool sends_elements(const Sharding& from, const Sharding& to);

}  // namespace ostraka::detail
