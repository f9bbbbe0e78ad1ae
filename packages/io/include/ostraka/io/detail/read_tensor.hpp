#pragma once

#include <ostraka/io/detail/tensor_file.hpp>
#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka::detail {

/// Fills `view`, which has the tensor's shape and a type that its elements convert to. Under a `P`
/// the terms reduce to the file's value. Collective over the View's mesh.
void read_tensor(const TensorFile& file, const StoredTensor& tensor, const AnyShardedView& view);

/// The same into a new tensor in host memory.
AnyShardedView read_new_tensor(const TensorFile& file, const StoredTensor& tensor, const Mesh& mesh,
                               const PlacementSpec& placements, bool column_major = false);

/// Opens the path on every member, and makes sure that no file is missing or short and that all
/// see the same tensors. Collective.
std::shared_ptr<const TensorFile> open_together(const std::string& path, const Mesh& mesh);

}  // namespace ostraka::detail
