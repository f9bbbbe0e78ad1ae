#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ostraka::detail {

/// The names of one save's files: "ostraka-<16 hex digits>-<writer>.bin". The manifest is staged as
/// "ostraka-<16 hex digits>-0.tmp". No other file in a folder is ever removed.
std::string data_file_name(std::uint64_t save, int writer);
std::string staged_manifest_name(std::uint64_t save);

/// A checkpoint's folder, made if need be, and locked against other saves where the file system
/// has locks. If it was made here and is left empty, it is removed again.
class CheckpointFolder {
 public:
  explicit CheckpointFolder(const std::string& path);
  CheckpointFolder(const CheckpointFolder&) = delete;
  CheckpointFolder& operator=(const CheckpointFolder&) = delete;
  ~CheckpointFolder();

  /// Frees the room that unfinished saves take. Returns the names of the other saves' files.
  std::vector<std::string> remove_leftovers() const;

 private:
  std::string path_;
  int descriptor_ = -1;
  bool made_ = false;
};

}  // namespace ostraka::detail
