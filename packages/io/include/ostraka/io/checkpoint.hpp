/// @file
/// Many named tensors in a folder, saved on one mesh and loaded on any other. All calls are
/// collective, and one rank's fault is thrown on all. A fault of a file is an `IoError`, and what
/// does not fit is a `ShardingError`.
#pragma once

#include <ostraka/io/save.hpp>
#include <ostraka/io/tensor_reader.hpp>
#include <string>
#include <vector>

namespace ostraka {

/// For `save_checkpoint`.
struct CheckpointOptions {
  /// Allows the save to drop names that the folder's checkpoint holds now.
  bool replace = false;
};

/// Replaces the checkpoint in `folder`, which is made if need be. If the job is killed or the disk
/// fills, the previous checkpoint stays whole. Other files in the folder are left alone.
/// It takes the same tensors as `save`, and refuses and is collective in the same way.
void save_checkpoint(const std::string& folder, const std::vector<NamedTensor>& tensors,
                     const Metadata& metadata = {}, const CheckpointOptions& options = {});

/// Whether a save to `folder`, or to a file of that name, has ever finished; it may have been
/// damaged since. Collective, so that all ranks take the same branch.
bool has_checkpoint(const std::string& folder, const Mesh& mesh);

/// A `TensorReader` that ignores a model which lies in a checkpoint's folder.
class Checkpoint : public TensorReader {
 public:
  /// Collective. A missing or short file is an `IoError` that names it, on every rank.
  Checkpoint(const std::string& path, const Mesh& mesh);
};

}  // namespace ostraka
