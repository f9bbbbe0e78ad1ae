#pragma once

#include <ostraka/ops/value.hpp>
#include <ostraka/sharding/placement_spec.hpp>

namespace ostraka {

/// Records that the value is to have these placements, which are checked when its graph is
/// compiled. The gradient goes back to the input's sharding, with `R` in place of `P`.
Value redistribute(const Value& value, const PlacementSpec& placements);

}  // namespace ostraka
