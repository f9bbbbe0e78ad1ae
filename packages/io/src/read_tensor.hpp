#pragma once

#include <ostraka/io/load.hpp>

#include "comm/agree.hpp"
#include "formats/model_folder.hpp"
#include "tensor_file.hpp"

namespace ostraka::detail {

/// Fills `view`, which has the tensor's shape and a type that its elements convert to. Under a `P`
/// the terms reduce to the file's value. Collective over the View's mesh.
void read_tensor(const TensorFile& file, const StoredTensor& tensor, const AnyShardedView& view,
                 const TensorBox* box = nullptr);

/// The same for a caller that compares the elements with the file itself, and so needs no check
/// that the ranks have one version of it.
void read_tensor_unchecked(const TensorFile& file, const StoredTensor& tensor,
                           const AnyShardedView& view, const TensorBox* box = nullptr);

/// As `read_tensor`, into a new tensor.
AnyShardedView read_new_tensor(const TensorFile& file, const StoredTensor& tensor, const Mesh& mesh,
                               const PlacementSpec& placements, Space space, bool column_major,
                               const TensorBox* box = nullptr);

/// For after all members have read the tensor; see `TensorFile::verify_read`. Collective.
void verify_read_together(const TensorFile& file, const StoredTensor& tensor, const Mesh& mesh);

/// Returns once the saves to the path that members have called are over. Collective.
void await_saves(const std::string& path, const Mesh& mesh);

/// What the first member finds, so that the others need not list a folder or open a manifest.
/// Collective.
PathFacts look_up_together(const Group& group, const std::string& path, FolderChoice choice);

/// Opens the path on every member, and makes sure that no file is missing or short and that all
/// see the same tensors. Collective.
std::shared_ptr<const TensorFile> open_together(const std::string& path, const Mesh& mesh,
                                                FolderChoice choice = FolderChoice::refuse);

/// The box as if it were stored alone. Throws `ShardingError` unless it lies in the tensor.
StoredTensor box_of(const StoredTensor& tensor, const TensorBox& box);
/// Fills a part whose indices count from the box's corner. Local.
void read_part_of_box(const TensorFile& file, const StoredTensor& tensor, const TensorBox& box,
                      const Part& part);

}  // namespace ostraka::detail
