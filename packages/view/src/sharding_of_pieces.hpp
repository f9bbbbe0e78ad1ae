#pragma once

#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka::detail {

/// What `sharding_from_pieces` gives or throws for the members' pieces. Collective over the mesh,
/// whose members must agree on the placements and the number of dims.
Sharding sharding_of_pieces(const Mesh& mesh, const PlacementSpec& placements, const Piece& piece);

}  // namespace ostraka::detail
