// Names in a manifest or an index cannot lead out of its folder.
#include <algorithm>
#include <filesystem>

#include "formats/headers.hpp"

namespace ostraka::detail {

void require_inner_name(const Input& lister, const std::string& name) {
  const std::filesystem::path path(name);
  if (name.empty() || name.find('\0') != std::string::npos || path.is_absolute() ||
      std::find(path.begin(), path.end(), "..") != path.end()) {
    lister.fail("it names the file " + excerpt(name) + ", which is outside its folder");
  }
}

std::string path_inside(const std::string& folder, const std::string& name,
                        const std::string& index) {
  namespace fs = std::filesystem;
  const fs::path base =
      fs::path(folder).filename() == "." ? fs::path(folder).remove_filename() : fs::path(folder);
  const std::string path = base / name;
  std::error_code error;
  // Resolving the whole path would ask the file system about each folder above this one, twice.
  fs::path at = base;
  const auto is_plain = [&](const fs::path& step) {
    return !fs::is_symlink(at /= step, error) && !error;
  };
  const fs::path steps(name);
  if (std::all_of(steps.begin(), steps.end(), is_plain)) return path;

  const fs::path target = fs::canonical(path, error);
  if (error) fail_to_read(path, error.value());
  const fs::path root = fs::canonical(folder, error);
  if (error) fail_to_read(folder, error.value());
  if (std::mismatch(root.begin(), root.end(), target.begin(), target.end()).first == root.end()) {
    return path;
  }
  // In Hugging Face's cache, the index and its files are all links into one folder of blobs.
  if (!index.empty() && fs::canonical(index, error).parent_path() == target.parent_path()) {
    return path;
  }
  throw UnreadableFile(path,
                       "it is a link that leads outside its folder; copy the file into the folder");
}

}  // namespace ostraka::detail
