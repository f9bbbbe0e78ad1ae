/// @file
/// Calls are collective over the mesh. A fault of a file is an `IoError`, and what does not fit is
/// a `ShardingError`.
#pragma once

#include <memory>
#include <ostraka/view/any_sharded_view.hpp>
#include <string>

namespace ostraka {

/// Writes each rank's own pieces, as `folder/<stem>.<position>.npy`. None appears before `commit`,
/// and a tensor's pieces are never of two runs. All calls are collective, but for the destructor.
class PieceWriter {
 public:
  /// Makes the folder if need be. Without `replace`, it refuses what `save` would, and pieces of
  /// the same stem from a run on more ranks.
  PieceWriter(const std::string& folder, const Mesh& mesh, bool replace = false);
  /// Removes what was not committed, and then the folder if it is new and empty.
  ~PieceWriter();

  /// `view` is on the mesh, in any memory. Under a `P`, a rank writes its term.
  void write(const std::string& stem, const AnyShardedView& view);
  /// Makes all that was written appear in the folder.
  void commit();

 private:
  class Files;
  std::unique_ptr<Files> files_;
};

}  // namespace ostraka
