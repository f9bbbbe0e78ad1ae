#pragma once

#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka::detail {

/// This rank's piece, complete and in host memory. It is copied only if it is on a device or, with
/// `row_major`, in another order. Local; the rank must be in the mesh.
Piece piece_on_host(const AnyShardedView& view, bool row_major);

/// The position whose piece the one at `position` is a copy of: coordinate 0 on each `R` axis.
int original_of(const Sharding& sharding, int position);

}  // namespace ostraka::detail
