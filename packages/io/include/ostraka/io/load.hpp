/// @file
/// All calls are collective over the mesh, and one rank's fault is thrown on all. A fault of a file
/// is an `IoError`, and what does not fit is a `ShardingError`.
#pragma once

#include <ostraka/io/list_tensors.hpp>
#include <ostraka/view/any_sharded_view.hpp>
#include <string>

namespace ostraka {

/// A part of a stored tensor: `TensorBox{{10, 0}, {4, 6}}` is rows 10 to 13 of columns 0 to 5.
struct TensorBox {
  Shape offset;  ///< The index of its first element.
  Shape shape;   ///< Its extents.
};

/// Reads a tensor of a `.npy`, `.npz`, `.safetensors` or HDF5 file, a Hugging Face index or a
/// checkpoint, each rank a part. The result is in `space` and row-major, whatever the file's
/// order. Collective: all ranks read the same version of the file, and one rank's fault is thrown
/// on all.
AnyShardedView load(const std::string& path, const std::string& name, const Mesh& mesh,
                    const PlacementSpec& placements, Space space = Space::host);

/// The same, for a file that holds one tensor.
AnyShardedView load(const std::string& path, const Mesh& mesh, const PlacementSpec& placements,
                    Space space = Space::host);

/// Reads only a box, which the result has the shape of.
AnyShardedView load(const std::string& path, const std::string& name, const Mesh& mesh,
                    const PlacementSpec& placements, const TensorBox& box,
                    Space space = Space::host);

/// Fills `target`, which has the tensor's shape and any sharding, strides and memory space.
/// Elements are converted as `redistribute` does. Collective over the target's mesh.
void load_into(const std::string& path, const std::string& name, const AnyShardedView& target);

/// The same, for a file that holds one tensor.
void load_into(const std::string& path, const AnyShardedView& target);

/// Fills `target` with the box of its shape that starts at `offset`.
void load_into(const std::string& path, const std::string& name, const AnyShardedView& target,
               const Shape& offset);

}  // namespace ostraka
