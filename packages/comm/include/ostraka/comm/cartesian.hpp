/// @file
/// Collective. Throws `CommError` if the communicator is not Cartesian, and `ShardingError` for a
/// wrong number of names.
#pragma once

#include <ostraka/comm/mesh.hpp>

namespace ostraka {

/// The mesh with an axis for each dimension of an MPI Cartesian communicator, on which every rank
/// keeps its coordinates. `names` has one name for each axis, or none. Collective over `comm`.
Mesh cartesian_mesh(MPI_Comm comm, std::initializer_list<std::string_view> names = {});

}  // namespace ostraka
