#pragma once

#include <cstddef>
#include <ostraka/io/detail/output_file.hpp>
#include <string>

namespace ostraka::detail {

/// A file that is written under another name beside its own, and appears whole or not at all.
/// What was written is removed unless it is committed. Any number may await that once closed.
class StagedFile : public OutputFile {
 public:
  /// What is replaced if the path is a link: the file to which it leads, or the link itself.
  enum class Link { follow, replace };

  /// Under a hidden name.
  explicit StagedFile(const std::string& path, Link link = Link::follow);
  /// Replaces `path` itself, whatever it is.
  StagedFile(const std::string& path, const std::string& staged_path);

  /// Appends.
  void write(const void* data, std::size_t bytes);
  void commit();
  /// The same for a file that is on the disk already; waits until the new name is there too.
  void commit_and_sync();

 private:
  struct Names;
  explicit StagedFile(const Names& names);

  std::string final_path_;
  std::int64_t appended_ = 0;
};

}  // namespace ostraka::detail
