// Writing a manifest.
#include "formats/data_file_names.hpp"
#include "formats/manifest.hpp"
#include "formats/manifest_fields.hpp"

namespace ostraka::detail {
namespace {

/// The number of each list of sizes.
using SizeLists = std::map<std::vector<std::int64_t>, std::size_t>;

/// A list of sizes may have an entry for each rank, so it is written once, outside the notation.
std::string without_sizes(std::vector<Placement> placements) {
  for (Placement& placement : placements) {
    if (placement.kind() == Placement::Kind::sizes) placement = Shard(placement.dim());
  }
  return placements.empty() ? "" : to_string(placements);
}

json entry_of(const StoredTensor& tensor, const Sharding& origin, SizeLists& lists) {
  const MeshShape& grid = tensor.cuts.mesh_shape();
  const Holders& writers = tensor.writers;
  json entry{{"name", tensor.name},
             {"dtype", to_string(tensor.element_type)},
             {"shape", tensor.shape},
             {"order", tensor.column_major ? "F" : "C"},
             {"mesh", to_string(origin.mesh_shape())},
             {"placements", without_sizes(origin.placements())},
             {"cuts", without_sizes(tensor.cuts.placements())},
             {"first_file", tensor.first_file},
             {"turn", writers.turn}};
  if (!tensor.encoding.empty()) entry["encoding"] = tensor.encoding;
  for (const char* key : {"grid", "writers", "kept"}) entry[key] = json::array();
  for (int axis = 0; axis < writers.mesh.axes; ++axis) {
    entry["writers"].push_back(writers.mesh.size[axis]);
    if (contains(writers.kept, axis)) entry["kept"].push_back(axis);
  }
  for (int axis = 0; axis < grid.axes(); ++axis) {
    entry["grid"].push_back(grid.size(axis));
    const Placement& cut = tensor.cuts.placements()[axis];
    if (cut.kind() != Placement::Kind::sizes) continue;
    if (!entry.contains("sizes")) entry["sizes"] = json::array_t(grid.axes());
    entry["sizes"][axis] = lists.try_emplace(cut.sizes(), lists.size()).first->second;
  }
  return entry;
}

}  // namespace

std::string manifest_text(const Catalogue& catalogue, const std::vector<Sharding>& origins) {
  const NumberedFiles& files = catalogue.numbered.value();
  json manifest{{"format", manifest_format},      {"version", manifest_version},
                {"metadata", catalogue.metadata}, {"save", save_name(files.save)},
                {"files", files.count},           {"files_per_folder", files.per_folder},
                {"tensors", json::array()}};
  SizeLists lists;
  for (std::size_t i = 0; i < origins.size(); ++i) {
    manifest["tensors"].push_back(entry_of(catalogue.tensors[i], origins[i], lists));
  }
  manifest["sizes"] = json::array_t(lists.size());
  for (const auto& [sizes, number] : lists) manifest["sizes"][number]["of_pieces"] = sizes;

  // A line for each tensor is easy to read and to search, and stays small.
  std::string text = "{\"checksum\":" + std::to_string(checksum_of(manifest));
  for (const char* key :
       {"format", "version", "metadata", "save", "files", "files_per_folder", "sizes", "tensors"}) {
    const json& value = manifest[key];
    text.append(",\n\"").append(key).append("\":");
    if (!value.is_array() || value.empty()) {
      text += value.dump();
      continue;
    }
    for (const json& entry : value) text += (&entry == &value[0] ? "[\n" : ",\n") + entry.dump();
    text += "]";
  }
  return text + "}\n";
}

}  // namespace ostraka::detail
