#pragma once

#include "estimate.hpp"
#include "tree_move.hpp"

namespace ostraka::detail {

/// One step's load, for one slab of these extents.
Load tree_load(const TreePlan& plan, int step, const DimArray& slab);

/// A bound on what any rank keeps of such a slab in a stage between the plan's steps.
std::int64_t largest_stage(const TreePlan& plan, const DimArray& slab);

}  // namespace ostraka::detail
