#pragma once

#include "../nest.hpp"

namespace ostraka::detail {

/// Runs the commonest reduction, a sum of two terms with contiguous rows, straight
/// from memory to memory. Returns false, having done nothing, for any other nest.
bool try_pair_sum(const Nest& nest);

}  // namespace ostraka::detail
