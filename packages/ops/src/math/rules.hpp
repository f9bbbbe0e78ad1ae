// Dim rules, and the steps of gradients that undo them.
#pragma once

#include <ostraka/ops/detail/dim_rule.hpp>
#include <ostraka/ops/value.hpp>

#include "kernels/map/pass.hpp"

namespace ostraka::detail::math {

/// NumPy's broadcasting. Each label is the number of the result's dim.
DimRule broadcast_rule(std::span<const Extents> shapes);

/// Throws `ShardingError` for a dim that is repeated or out of range. As in PyTorch, a scalar may
/// be given 0 or -1.
DimSet dim_set(std::span<const std::int64_t> dims, int count);

/// Sums over the dims that broadcasting to the value's shape has added or stretched.
Value sum_to_shape(Value value, const Extents& shape);

/// The fewest digits that give the number again, for an operation's name.
std::string shortest_text(double number);

/// 1 in place of 0, for a divisor whose numerator is 0 there too.
Value one_for_zero(const Value& value);

}  // namespace ostraka::detail::math
