#pragma once

#include <cstddef>
#include <string>

namespace ostraka::detail {

/// A file that is written under a hidden name beside its own, and appears whole or not at all.
/// Every failure is an `IoError` that names it.
class StagedFile {
 public:
  explicit StagedFile(const std::string& path);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  /// Removes what was written, unless it was committed.
  ~StagedFile();

  void write(const void* data, std::size_t bytes);
  /// Ends the writing and frees the descriptor, so that any number of files may await `commit`.
  void close();
  void commit();

 private:
  [[noreturn]] void fail(const std::string& problem) const;

  std::string path_;
  std::string staged_path_;
  int descriptor_ = -1;
};

}  // namespace ostraka::detail
