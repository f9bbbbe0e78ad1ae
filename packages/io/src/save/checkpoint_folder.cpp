#include "save/checkpoint_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <ostraka/io/detail/output_file.hpp>
#include <set>

#include "formats/manifest.hpp"

namespace ostraka::detail {
namespace {

bool is_file_of_a_save(const std::string& name) {
  std::uint64_t save = 0;
  int writer = 0;
  return std::sscanf(name.c_str(), "ostraka-%16" SCNx64 "-%8d", &save, &writer) == 2 &&
         (name == data_file_name(save, writer) || name == staged_manifest_name(save));
}

std::string name_in_save(std::uint64_t save, int number, const char* extension) {
  char name[64];
  std::snprintf(name, sizeof name, "ostraka-%016" PRIx64 "-%d.%s", save, number, extension);
  return name;
}

}  // namespace

std::string data_file_name(std::uint64_t save, int writer) {
  return name_in_save(save, writer, "bin");
}

std::string staged_manifest_name(std::uint64_t save) { return name_in_save(save, 0, "tmp"); }

CheckpointFolder::CheckpointFolder(const std::string& path) : path_(path) {
  std::error_code error;
  made_ = std::filesystem::create_directories(path, error);
  if (error) fail_to_write(path, "it cannot be made a folder: " + error.message());
  if (made_) sync_folder_of(std::filesystem::canonical(path));
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) fail_to_write(path, std::strerror(errno));
  // Two saves at once would take each other's files for leftovers.
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(descriptor_);
    fail_to_write(path, "another save is writing to it; give each its own folder");
  }
}

CheckpointFolder::~CheckpointFolder() {
  if (made_) ::rmdir(path_.c_str());
  ::close(descriptor_);
}

std::vector<std::string> CheckpointFolder::remove_leftovers() const {
  namespace fs = std::filesystem;
  std::error_code error;
  std::set<std::string> needed;
  bool known = true;
  try {
    const Catalogue current = read_manifest(InputFile(fs::path(path_) / manifest_name));
    for (const DataFile& file : current.files) needed.insert(file.path);
  } catch (const IoError&) {
    // A manifest that cannot be read here may still be mended, or read by a later release.
    known = !fs::exists(fs::symlink_status(fs::path(path_) / manifest_name, error));
  }

  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, error)) {
    const std::string name = entry.path().filename();
    if (!is_file_of_a_save(name)) continue;
    if (known && !needed.contains(name)) {
      ::unlink(entry.path().c_str());
    } else {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace ostraka::detail
