// How evenly a sharding spreads its tensor, and the shardings near it.
#pragma once

#include <ostraka/sharding/sharding.hpp>

#include "sharding/grid.hpp"

namespace ostraka::detail {

// Of any rank's piece.
std::int64_t longest_extent(const Sharding& sharding, int dim);
std::int64_t most_elements(const Sharding& sharding);

/// The largest piece over an even share among the axes that cut. Dims that an `ignored` axis cuts
/// count as even.
double imbalance(const Sharding& sharding, Axes ignored = 0);

/// The axes of more than one rank along which it is `P`.
Axes partial_axes(const Sharding& sharding);

/// With another placement on these axes. Listed sizes that then no longer fit become a plain `S`.
Sharding with_placement(const Sharding& sharding, Axes axes, const Placement& placement);

/// Each of these axes in turn cuts the one of the `dims` that leaves the smallest pieces.
Sharding spread_over(const Sharding& sharding, Axes axes, unsigned dims = ~0U);

/// The sharding of a tensor with only some neighbouring dims, which keep their cuts. All else is
/// `R`.
Sharding cuts_of_dims(const Sharding& sharding, int first_dim, int dims);

}  // namespace ostraka::detail
