/// @file
/// Reverse-mode differentiation. It adds to the values' graph, so gradients are values too. Local.
/// A wrong shape or type is a `ShardingError`, and a value of another graph an `Error`.
#pragma once

#include <ostraka/ops/value.hpp>
#include <vector>

namespace ostraka {

/// The gradient of a real `loss` of one element by each of the `variables`, which may be any real
/// or complex values of its graph. It is zero for one that the loss does not depend on.
///
/// Once compiled, each has its variable's sharding, with `R` in place of `P`. That of a complex
/// variable is the derivative by the real part, plus i times that by the imaginary part.
std::vector<Value> gradients(const Value& loss, const std::vector<Value>& variables);

/// A vector-Jacobian product: `seeds` are the gradients of the `results`, and have their shapes and
/// types. A pipeline stage takes them as inputs.
std::vector<Value> gradients(const std::vector<Value>& results, const std::vector<Value>& variables,
                             const std::vector<Value>& seeds);

}  // namespace ostraka
