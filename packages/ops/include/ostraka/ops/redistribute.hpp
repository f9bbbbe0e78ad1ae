/// @file
/// Recording is local. An empty value is an `Error`.
#pragma once

#include <ostraka/ops/value.hpp>
#include <ostraka/sharding/placement_spec.hpp>

namespace ostraka {
namespace detail {

Value record_redistribute(const Value& value, const PlacementSpec& placements,
                          std::string_view notation);

}  // namespace detail

/// Records that the value is to have these placements, which are checked when its graph is
/// compiled. The gradient goes back to the input's sharding, with `R` in place of `P`.
Value redistribute(const Value& value, const PlacementSpec& placements);

/// Notation also shows in the graph's listings.
template <detail::Text Notation>
Value redistribute(const Value& value, const Notation& notation) {
  return detail::record_redistribute(value, notation, notation);
}

}  // namespace ostraka
