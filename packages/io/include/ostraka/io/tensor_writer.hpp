/// @file
/// Calls are collective. A fault of a file is an `IoError`, and what does not fit is a
/// `ShardingError`.
#pragma once

#include <memory>
#include <optional>
#include <ostraka/io/file_format.hpp>
#include <ostraka/io/save.hpp>
#include <string>
#include <vector>

namespace ostraka {

/// A tensor that is going to be saved.
struct PlannedTensor {
  std::string name;           ///< In the file.
  Mesh mesh;                  ///< Of the View that will be written.
  Sharding sharding;          ///< Of that View.
  ElementType type;           ///< Of that View's elements.
  bool column_major = false;  ///< A wish, which `.npy` and checkpoints grant.
  std::string encoding{};     ///< What safetensors calls opaque elements, such as "F8_E4M3".
  /// What a checkpoint's manifest tells people that the sharding was, if not `sharding`.
  std::optional<Sharding> origin{};
  /// Copies are not compared, and the first is written. For elements with padding.
  bool first_copy_only = false;
};

/// Saves as `save` does, but one tensor at a time, so that only one of them need exist. Nothing
/// appears under the path before `commit`, and what was written is removed without it.
///
/// All calls are collective over `mesh`, which holds the ranks of all the tensors' meshes. One
/// rank's fault is thrown on all.
class TensorWriter {
 public:
  /// Refuses at once a format that cannot hold the tensors, or a save that would drop a name.
  TensorWriter(const std::string& path, FileFormat format, const Mesh& mesh,
               const std::vector<PlannedTensor>& tensors, const SaveOptions& options = {});
  ~TensorWriter();

  /// The next tensor, with the mesh, sharding and type that were planned, in any memory.
  void write(const AnyShardedView& view);
  /// For once all are written.
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ostraka
