#pragma once

#include "parts/fault.hpp"
#include "parts/layout.hpp"
#include "parts/part.hpp"

namespace ostraka::detail {

enum class Direction { load, save };

/// Calls `visit` with parts that make up this rank's piece under the layout, in the files' order.
/// To load, it fills them; to save, it finds them filled. A piece that is in host memory just as
/// the files want it is one part, with no copy; any other goes through a buffer, slab by slab.
///
/// Collective along the axes that the layout does not keep, if it has rounds. Errors go to `fault`.
void stream_parts(const AnyShardedView& view, const Layout& layout, Direction direction,
                  Fault& fault, const std::function<void(const Part&)>& visit);

}  // namespace ostraka::detail
