#pragma once

#include <ostraka/sharding/placement_spec.hpp>
#include <string_view>
#include <vector>

namespace ostraka::detail {

/// Either every axis name in the result is empty, or none is. Throws `ParseError`.
std::vector<NamedPlacement> parse_placements(std::string_view notation);

}  // namespace ostraka::detail
