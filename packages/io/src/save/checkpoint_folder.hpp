#pragma once

#include <cstdint>
#include <optional>
#include <ostraka/comm/settings.hpp>
#include <ostraka/io/detail/staging_folder.hpp>
#include <string>
#include <vector>

namespace ostraka::detail {

/// "ostraka-<16 hex digits>-<writer>.bin". No other file in a checkpoint's folder is ever removed.
std::string data_file_name(std::uint64_t save, int writer);

/// A checkpoint's folder, made if need be, and claimed against other saves. If it was made here and
/// is left empty, it is removed again.
class CheckpointFolder {
 public:
  explicit CheckpointFolder(const std::string& path);
  CheckpointFolder(const CheckpointFolder&) = delete;
  CheckpointFolder& operator=(const CheckpointFolder&) = delete;
  ~CheckpointFolder();

  /// Ends all other saves, and frees the room that they took. Returns the names of the data files
  /// that stay until the manifest is replaced.
  std::vector<std::string> claim(const Settings& settings);
  const StagingFolder& staging() const { return *staging_; }

 private:
  std::string path_;
  int descriptor_ = -1;
  bool made_ = false;
  std::optional<StagingFolder> staging_;
};

}  // namespace ostraka::detail
