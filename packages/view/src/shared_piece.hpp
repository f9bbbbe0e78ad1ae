// Pieces that the node's other ranks can read in place, so that a move takes one copy.
#pragma once

#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka::detail {

/// Gives the tensor zeros in shared memory, or returns false. Unless the user `asked` for that,
/// the piece must be large, and get pages as good as those of ordinary memory.
bool place_in_shared_memory(Tensor& tensor, std::int64_t bytes, bool asked);

}  // namespace ostraka::detail
