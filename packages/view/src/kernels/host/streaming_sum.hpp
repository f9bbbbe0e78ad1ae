#pragma once

#include "../nest.hpp"

namespace ostraka::detail {

/// Runs the commonest reduction, a sum of two terms with contiguous rows into a streaming result,
/// straight from memory to memory. Returns false, having done nothing, for any other nest.
bool try_streaming_sum(const Nest& nest);

}  // namespace ostraka::detail
