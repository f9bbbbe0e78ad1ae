#pragma once

#include <ostraka/ops/detail/dim_rule.hpp>
#include <span>
#include <string_view>

namespace ostraka::detail {

/// Reads NumPy's einsum grammar. Throws `ParseError` for bad text, and `ShardingError` for shapes
/// that do not fit it.
DimRule parse_subscripts(std::string_view expression, std::span<const Extents> shapes);

}  // namespace ostraka::detail
