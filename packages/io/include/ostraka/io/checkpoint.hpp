// Many named tensors in a folder, saved on one mesh and loaded on any other.
#pragma once

#include <memory>
#include <ostraka/io/list_tensors.hpp>
#include <ostraka/io/save.hpp>
#include <string>
#include <vector>

namespace ostraka {

namespace detail {
class TensorFile;
}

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

/// A checkpoint, or anything else that `load` reads, opened once for many loads. It is a handle.
/// A model that lies in a checkpoint's folder is ignored.
class Checkpoint {
 public:
  /// Collective. A missing or short file is an `IoError` that names it, on every rank.
  Checkpoint(const std::string& path, const Mesh& mesh);

  /// In the order in which they were saved.
  const std::vector<TensorInfo>& tensors() const { return tensors_; }
  const Metadata& metadata() const;

  /// A new tensor on the mesh, row-major in host memory. Collective. Damaged data is an `IoError`
  /// that names its file, on every rank.
  AnyShardedView load(const std::string& name, const PlacementSpec& placements) const;
  /// Fills `target`, which has the tensor's shape and any sharding, strides and memory space.
  /// Elements are converted as `redistribute` does. Collective over the target's mesh.
  void load_into(const std::string& name, const AnyShardedView& target) const;

 private:
  Mesh mesh_;
  std::shared_ptr<const detail::TensorFile> file_;
  std::vector<TensorInfo> tensors_;
};

}  // namespace ostraka
