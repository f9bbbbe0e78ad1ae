#pragma once

#include "ops/einsum_plan.hpp"

namespace ostraka::detail {

/// Picks for each mesh axis the label to cut, or none. The step's inputs must have their `stored`
/// shardings; this sets all the others. The result is stored as `output`, if that is not null.
void choose_cuts(const EinsumProblem& problem, const Sharding* output, EinsumStep& step);

}  // namespace ostraka::detail
