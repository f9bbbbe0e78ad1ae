#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ostraka/io/detail/input_file.hpp>
#include <ostraka/sharding/error.hpp>
#include <utility>

namespace ostraka::detail {

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  descriptor_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor_ < 0) fail(std::strerror(errno));
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    fail(S_ISDIR(status.st_mode) ? "it is a folder; name a file in it"
                                 : "it is not a regular file, so ranks cannot read parts of it");
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { ::close(descriptor_); }

void InputFile::read(std::int64_t offset, std::int64_t bytes, void* to) const {
  constexpr std::int64_t largest_request = 1 << 30;
  for (std::int64_t done = 0; done < bytes;) {
    const auto count = ::pread(descriptor_, static_cast<char*>(to) + done,
                               std::min(bytes - done, largest_request), offset + done);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(std::strerror(errno));
    if (count == 0) fail("it was cut short at byte " + std::to_string(offset + done));
    done += count;
  }
}

std::string InputFile::read_text(std::int64_t offset, std::int64_t bytes) const {
  std::string text(bytes, '\0');
  read(offset, bytes, text.data());
  return text;
}

void InputFile::require(std::int64_t offset, std::int64_t bytes, const std::string& what) const {
  if (offset <= size_ && bytes <= size_ - offset) return;
  fail("it is cut short: " + what + " takes " + std::to_string(bytes) + " bytes from byte " +
       std::to_string(offset) + " on, but the file has " + std::to_string(size_) +
       "; copy or download it again");
}

void InputFile::fail(const std::string& problem) const { fail_to_read(path_, problem); }

void fail_to_read(const std::string& path, const std::string& problem) {
  throw IoError("cannot read '" + path + "': " + problem);
}

}  // namespace ostraka::detail
