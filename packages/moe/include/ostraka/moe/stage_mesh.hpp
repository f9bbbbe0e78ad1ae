/// @file
/// Local. Throws `ShardingError` for a stage that the axis lacks.
#pragma once

#include <optional>
#include <ostraka/comm/mesh.hpp>

namespace ostraka {

/// The ranks of one pipeline stage, without the axis `pp`; or the whole mesh if it has no such axis
/// or no stage is given. No communication. Tensors pass between stages by `redistribute`.
Mesh stage_mesh(const Mesh& mesh, std::optional<int> stage = {});

}  // namespace ostraka
