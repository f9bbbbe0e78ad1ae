#include "formats/manifest.hpp"

#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>

#include "formats/checksums.hpp"
#include "formats/headers.hpp"
#include "formats/json_fields.hpp"

namespace ostraka::detail {
namespace {

constexpr const char* format_name = "ostraka-checkpoint";
constexpr std::int64_t format_version = 1;

/// Over the compact form with sorted keys, so that it outlives a change of spaces or line ends.
std::uint32_t checksum_of(json manifest) {
  manifest.erase("checksum");
  const std::string text = manifest.dump();
  return crc32c(0, text.data(), text.size());
}

ElementType read_element_type(const JsonFields& fields) {
  const std::string& name = fields.text("dtype");
  for (const auto& [npy_name, type] : npy_types) {
    if (to_string(type) == name) return type;
  }
  if (name == "bf16") return element_type_of<bfloat16>;
  if (name.starts_with("opaque[") && name.ends_with("]")) {
    if (const auto type = npy_element_type("V" + name.substr(7, name.size() - 8))) return *type;
  }
  fields.file.fail(fields.owner + " has the unknown element type " + excerpt(name));
}

Sharding read_cuts(const JsonFields& fields, const std::vector<std::int64_t>& shape) {
  const std::vector<std::int64_t> grid = fields.integers("grid");
  const std::string& notation = fields.text("cuts");
  Sharding cuts;
  try {
    cuts = {MeshShape(grid), shape, notation.empty() ? PlacementSpec() : PlacementSpec(notation)};
  } catch (const Error& error) {
    fields.file.fail(fields.owner + " has wrong cuts: " + error.what());
  }
  const auto is_cut = [](const Placement& placement) { return placement.is_cut(); };
  if (!std::all_of(cuts.placements().begin(), cuts.placements().end(), is_cut)) {
    fields.file.fail(fields.owner + " has R or P among its cuts");
  }
  return cuts;
}

/// `filled` counts the bytes of each file that earlier pieces take.
StoredTensor read_tensor_entry(const InputFile& file, const json& entry,
                               std::vector<std::int64_t>& filled) {
  StoredTensor tensor;
  tensor.name = JsonFields{file, entry, "a tensor"}.text("name");
  const JsonFields fields{file, entry, excerpt(tensor.name)};
  tensor.element_type = read_element_type(fields);
  if (entry.contains("encoding")) tensor.encoding = fields.text("encoding");
  tensor.shape = fields.integers("shape");
  tensor.bytes = checked_bytes(file, tensor);
  const std::string& order = fields.text("order");
  if (order != "C" && order != "F") file.fail(fields.owner + " needs the \"order\" C or F");
  tensor.column_major = order == "F";
  tensor.cuts = read_cuts(fields, tensor.shape);

  const std::vector<std::int64_t> numbers = fields.integers("files");
  if (std::ssize(numbers) != tensor.cuts.mesh_shape().size()) {
    file.fail(fields.owner + " needs one of its \"files\" for each piece");
  }
  for (int piece = 0; piece < std::ssize(numbers); ++piece) {
    const std::int64_t bytes = piece_bytes(tensor.cuts, piece, tensor.element_type);
    Place& place = tensor.places.emplace_back();
    if (bytes == 0) continue;
    if (numbers[piece] >= std::ssize(filled)) file.fail(fields.owner + " is in an unlisted file");
    place.file = static_cast<int>(numbers[piece]);
    place.offset = filled[place.file];
    filled[place.file] = saturating_add(place.offset, bytes);
  }
  return tensor;
}

}  // namespace

std::int64_t piece_bytes(const Sharding& cuts, int piece, ElementType type) {
  std::int64_t bytes = type.bytes;
  for (const std::int64_t extent : cuts.local_shape(piece)) bytes *= extent;
  return bytes;
}

Catalogue read_manifest(const InputFile& file) {
  const json manifest = read_object(file);
  const JsonFields fields{file, manifest, "it"};
  if (fields.text("format") != format_name) file.fail("it is not the manifest of a checkpoint");
  if (const std::int64_t version = fields.integer("version"); version != format_version) {
    throw UnreadableFile(file.path(),
                         "it has format version " + std::to_string(version) +
                             ", and this release reads version 1; use a later release");
  }

  Catalogue catalogue{.metadata = fields.texts("metadata")};
  for (const json& entry : fields.list("files")) {
    const JsonFields data{file, entry, "a file"};
    require_inner_name(file, data.text("name"));
    catalogue.files.push_back({data.text("name"), data.integer("bytes"),
                               static_cast<std::uint32_t>(data.integer("seed"))});
  }
  std::vector<std::int64_t> filled(catalogue.files.size());
  for (const json& entry : fields.list("tensors")) {
    catalogue.tensors.push_back(read_tensor_entry(file, entry, filled));
  }
  for (std::size_t number = 0; number < filled.size(); ++number) {
    if (filled[number] == catalogue.files[number].bytes) continue;
    file.fail("it is damaged: the pieces do not fill " + excerpt(catalogue.files[number].path));
  }
  if (fields.integer("checksum") != checksum_of(manifest)) {
    file.fail("it is damaged, or was edited: its checksum is wrong");
  }
  return catalogue;
}

std::string manifest_text(const Catalogue& catalogue, const std::vector<Sharding>& origins) {
  json files = json::array(), tensors = json::array();
  for (const DataFile& file : catalogue.files) {
    files.push_back({{"name", file.path}, {"bytes", file.bytes}, {"seed", *file.seed}});
  }
  for (const StoredTensor& tensor : catalogue.tensors) {
    const Sharding& origin = origins[tensors.size()];
    const MeshShape& grid = tensor.cuts.mesh_shape();
    json entry{{"name", tensor.name},
               {"dtype", to_string(tensor.element_type)},
               {"shape", tensor.shape},
               {"order", tensor.column_major ? "F" : "C"},
               {"mesh", to_string(origin.mesh_shape())},
               {"placements", to_string(origin.placements())},
               {"grid", json::array()},
               {"cuts", grid.axes() == 0 ? "" : to_string(tensor.cuts.placements())}};
    if (!tensor.encoding.empty()) entry["encoding"] = tensor.encoding;
    for (int axis = 0; axis < grid.axes(); ++axis) entry["grid"].push_back(grid.size(axis));
    for (const Place& place : tensor.places) entry["files"].push_back(place.file);
    tensors.push_back(std::move(entry));
  }
  const json manifest{{"format", format_name},
                      {"version", format_version},
                      {"metadata", catalogue.metadata},
                      {"files", files},
                      {"tensors", tensors}};

  // A line for each file and tensor is easy to read and to search, and stays small.
  std::string text = "{\"checksum\":" + std::to_string(checksum_of(manifest));
  for (const char* key : {"format", "version", "metadata", "files", "tensors"}) {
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
