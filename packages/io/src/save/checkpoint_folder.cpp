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

bool is_data_file_name(const std::string& name) {
  std::uint64_t save = 0;
  int writer = 0;
  return std::sscanf(name.c_str(), "ostraka-%16" SCNx64 "-%8d", &save, &writer) == 2 &&
         name == data_file_name(save, writer);
}

}  // namespace

std::string data_file_name(std::uint64_t save, int writer) {
  char name[64];
  std::snprintf(name, sizeof name, "ostraka-%016" PRIx64 "-%d.bin", save, writer);
  return name;
}

CheckpointFolder::CheckpointFolder(const std::string& path) : path_(path) {
  std::error_code error;
  made_ = std::filesystem::create_directories(path, error);
  if (error) fail_to_write(path, "it cannot be made a folder: " + error.message());
  if (made_) sync_folder_of(std::filesystem::canonical(path));
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) fail_to_write(path, std::strerror(errno));
  // A save that waited its turn would only replace the other's, which no one intends.
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(descriptor_);
    fail_to_write(path, "another save is writing to it; give each its own folder");
  }
}

CheckpointFolder::~CheckpointFolder() {
  staging_.reset();
  if (made_) ::rmdir(path_.c_str());
  ::close(descriptor_);
}

std::vector<std::string> CheckpointFolder::claim(const Settings& settings) {
  namespace fs = std::filesystem;
  // In this order, the save that wrote a listed file has either committed or never will.
  std::error_code error;
  std::set<std::string> listed;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, error)) {
    if (is_data_file_name(entry.path().filename())) listed.insert(entry.path().filename());
  }
  const std::string manifest = fs::path(path_) / manifest_name;
  staging_.emplace(manifest, path_, settings);

  std::vector<std::string> needed;
  try {
    const Catalogue current = read_manifest(InputFile(manifest));
    for (const DataFile& file : current.files) {
      if (is_data_file_name(file.path)) needed.push_back(file.path);
      listed.erase(fs::path(file.path).filename());
    }
  } catch (const IoError&) {
    // A manifest that cannot be read here may still be mended, or read by a later release.
    if (!is_absent(manifest)) return {listed.begin(), listed.end()};
  }
  for (const std::string& name : listed) ::unlink((fs::path(path_) / name).c_str());
  return needed;
}

}  // namespace ostraka::detail
