/// @file
/// `<<` is local; the others are collective over the mesh. They throw `ShardingError` for an
/// unallocated View.
#pragma once

#include <iosfwd>
#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka {

/// The label, the sharding and this rank's piece; a large one is cut down to its edges. Local.
std::ostream& operator<<(std::ostream& out, const AnyShardedView& view);

/// Prints the whole tensor once, through the log sink of the rank at position 0. Collective.
void print(const AnyShardedView& view);
void print(const AnyShardedView& view, std::ostream& out);

/// Throws `ShardingError` on every member if ranks that hold copies differ in any bit. Collective.
void check_replicas(const AnyShardedView& view);

}  // namespace ostraka
