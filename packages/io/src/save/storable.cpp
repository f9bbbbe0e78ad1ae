// What each format can hold.
#include <algorithm>
#include <bit>
#include <cctype>
#include <set>

#include "formats/headers.hpp"
#include "formats/index.hpp"
#include "formats/json_fields.hpp"
#include "save/group_writer.hpp"

namespace ostraka::detail {
namespace {

/// HDF5 would shorten or tidy any other, and the tensor would not be found under it.
bool is_dataset_path(const std::string& name) {
  const std::string framed = (name.starts_with('/') ? "" : "/") + name + "/";
  return framed.find("//") == std::string::npos && framed.find("/./") == std::string::npos &&
         framed.find('\0') == std::string::npos;
}

/// Empty if there is none.
std::string problem_with(const PlannedTensor& tensor, FileFormat format) {
  if (!is_utf8(tensor.name)) return "is not named in UTF-8";
  if (!is_utf8(tensor.encoding)) return "has an encoding that is not UTF-8";
  if (format == FileFormat::hdf5 && !is_dataset_path(tensor.name)) {
    return "is not a path in an HDF5 file; name it like 'group/dataset'";
  }
  if (format != FileFormat::safetensors && format != FileFormat::index) return {};
  if (tensor.name == "__metadata__") return "is a name that .safetensors reserves";
  if (!safetensors_type_name(tensor.type, tensor.encoding)) {
    return "holds " + to_string(tensor.type) +
           ", which .safetensors lacks; use .npy, .h5 or a checkpoint";
  }
  return {};
}

}  // namespace

void require_storable(const std::string& path, FileFormat format,
                      const std::vector<PlannedTensor>& tensors, const SaveOptions& options) {
  const auto refuse = [&](const std::string& problem) {
    throw ShardingError("cannot save to '" + path + "': " + problem);
  };
  if (format == FileFormat::npy && (tensors.size() != 1 || !options.metadata.empty())) {
    refuse("a .npy file holds one tensor and no metadata; use .safetensors, .h5 or a checkpoint");
  }
  if (std::endian::native == std::endian::big && format != FileFormat::npy &&
      format != FileFormat::hdf5) {
    refuse("this machine is big-endian, and the format is not; use .npy or .h5");
  }
  if (options.xdmf && format != FileFormat::hdf5)
    refuse("XDMF describes HDF5 files alone; use .h5");
  if (options.max_file_bytes < 1) refuse("max_file_bytes must be at least 1");

  std::set<std::string_view> names;
  for (const PlannedTensor& tensor : tensors) {
    const std::string problem = problem_with(tensor, format);
    if (!problem.empty()) refuse(excerpt(tensor.name) + " " + problem);
    if (!names.insert(tensor.name).second) {
      refuse("two tensors are named " + excerpt(tensor.name) + "; name each, as in {\"u\", u}");
    }
  }
  for (const auto& [key, value] : options.metadata) {
    if (!is_utf8(key) || !is_utf8(value) || (key + value).find('\0') != std::string::npos) {
      refuse("the metadata under " + excerpt(key) + " is not UTF-8 text");
    }
  }
}

}  // namespace ostraka::detail

std::optional<ostraka::FileFormat> ostraka::format_of(const std::string& path) {
  constexpr std::pair<std::string_view, FileFormat> endings[] = {
      {".npy", FileFormat::npy},
      {".safetensors", FileFormat::safetensors},
      {detail::index_ending, FileFormat::index},
      {".h5", FileFormat::hdf5},
      {".hdf5", FileFormat::hdf5}};
  std::string lower = path;
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const auto& [ending, format] : endings) {
    if (lower.ends_with(ending)) return format;
  }
  return std::nullopt;
}
