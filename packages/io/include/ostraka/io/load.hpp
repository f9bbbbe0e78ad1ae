#pragma once

#include <ostraka/io/list_tensors.hpp>
#include <ostraka/view/any_sharded_view.hpp>
#include <string>

namespace ostraka {

/// Reads a tensor of a `.npy` or `.safetensors` file, each rank its own piece. The result is in
/// host memory and row-major, whatever the file's order. Collective: one rank's fault is thrown on
/// all.
AnyShardedView load(const std::string& path, const std::string& name, const Mesh& mesh,
                    const PlacementSpec& placements);

/// The same, for a file that holds one tensor.
AnyShardedView load(const std::string& path, const Mesh& mesh, const PlacementSpec& placements);

}  // namespace ostraka
