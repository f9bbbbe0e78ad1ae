#pragma once

#include <cstdint>
#include <string>

namespace ostraka::detail {

/// A regular file, open for reading at any offset. Every failure is an `IoError` that names it.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& path() const { return path_; }
  std::int64_t size() const { return size_; }

  /// Reads exactly `bytes` bytes.
  void read(std::int64_t offset, std::int64_t bytes, void* to) const;
  std::string read_text(std::int64_t offset, std::int64_t bytes) const;

  /// Throws unless the file has `bytes` bytes from `offset` on. `what` names the part that is
  /// there.
  void require(std::int64_t offset, std::int64_t bytes, const std::string& what) const;
  [[noreturn]] void fail(const std::string& problem) const;

 private:
  std::string path_;
  int descriptor_ = -1;
  std::int64_t size_ = 0;
};

[[noreturn]] void fail_to_read(const std::string& path, const std::string& problem);

}  // namespace ostraka::detail
