#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <ostraka/io/detail/staged_file.hpp>
#include <ostraka/sharding/error.hpp>
#include <random>
#include <utility>

namespace ostraka::detail {

StagedFile::StagedFile(const std::string& path) : path_(path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::exists(path, error)) {
    // Renaming would replace a device or a link instead of writing through it.
    if (!fs::is_regular_file(path, error)) fail("it exists and is not a regular file");
    path_ = fs::canonical(path, error);
    if (error) fail(error.message());
  }
  // Ranks on different nodes may share a process id, so the name is random.
  std::random_device random;
  const std::string name = ".ostraka-" + std::to_string(random()) + "-" + std::to_string(random());
  staged_path_ = fs::path(path_).replace_filename(name);
  descriptor_ = ::open(staged_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail(std::strerror(errno));
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!staged_path_.empty()) ::unlink(staged_path_.c_str());
}

void StagedFile::write(const void* data, std::size_t bytes) {
  constexpr std::size_t largest_request = 1 << 30;
  for (std::size_t done = 0; done < bytes;) {
    const auto count = ::write(descriptor_, static_cast<const char*>(data) + done,
                               std::min(bytes - done, largest_request));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(std::strerror(errno));
    done += count;
  }
}

void StagedFile::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) fail(std::strerror(errno));
}

void StagedFile::commit() {
  close();
  if (std::rename(staged_path_.c_str(), path_.c_str()) != 0) fail(std::strerror(errno));
  staged_path_.clear();
}

void StagedFile::fail(const std::string& problem) const {
  throw IoError("cannot write '" + path_ + "': " + problem);
}

}  // namespace ostraka::detail
