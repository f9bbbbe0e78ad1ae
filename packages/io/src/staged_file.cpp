#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <ostraka/io/detail/staged_file.hpp>
#include <random>

namespace ostraka::detail {

struct StagedFile::Names {
  Names(const std::string& path, Link link) : given(path), target(path) {
    namespace fs = std::filesystem;
    std::error_code error;
    if (fs::exists(path, error)) {
      // Renaming would replace a device or a link instead of writing through it.
      if (!fs::is_regular_file(path, error)) {
        fail_to_write(path, "it exists and is not a regular file");
      }
      if (link == Link::follow) target = fs::canonical(path, error);
      if (error) fail_to_write(path, error.message());
    }
    // Ranks on different nodes may share a process id, so the name is random.
    std::random_device random;
    staged = fs::path(target).replace_filename(".ostraka-" + std::to_string(random()) + "-" +
                                               std::to_string(random()));
  }

  std::string given;
  std::string target;
  std::string staged;
};

StagedFile::StagedFile(const std::string& path, Link link) : StagedFile(Names(path, link)) {}

StagedFile::StagedFile(const Names& names)
    : OutputFile(names.staged, Mode::create, names.given), final_path_(names.target) {}

StagedFile::StagedFile(const std::string& path, const std::string& staged_path)
    : OutputFile(staged_path, Mode::create, path), final_path_(path) {}

void StagedFile::write(const void* data, std::size_t bytes) {
  write_at(appended_, static_cast<std::int64_t>(bytes), data);
  appended_ += static_cast<std::int64_t>(bytes);
}

void StagedFile::commit() {
  close();
  // A private file stays private when it is replaced.
  struct stat old {};
  if (::lstat(final_path_.c_str(), &old) == 0 && S_ISREG(old.st_mode)) {
    ::chmod(path().c_str(), old.st_mode & 0777U);
  }
  if (std::rename(path().c_str(), final_path_.c_str()) != 0) fail(std::strerror(errno));
  keep();
}

void StagedFile::commit_and_sync() {
  commit();
  sync_folder_of(final_path_);
}

}  // namespace ostraka::detail
