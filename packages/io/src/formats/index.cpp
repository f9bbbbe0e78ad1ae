#include "formats/index.hpp"

#include <fnmatch.h>

#include <cstdio>
#include <filesystem>
#include <set>

#include "formats/headers.hpp"
#include "formats/json_fields.hpp"

namespace ostraka::detail {
namespace {

WeightMap weights_in(const InputFile& file, const json& index) {
  const auto listed = index.find("weight_map");
  if (listed == index.end() || !listed->is_object()) {
    file.fail("it has no \"weight_map\", so it is not an index of .safetensors files");
  }
  WeightMap weights;
  for (auto entry = listed->begin(); entry != listed->end(); ++entry) {
    if (!entry->is_string()) file.fail("it names no file for " + excerpt(entry.key()));
    require_inner_name(file, weights[entry.key()] = entry->get_ref<const std::string&>());
  }
  return weights;
}

/// A save keeps only the files' own metadata, and the totals follow from the tensors.
void leave_out_extras(const json& object, LeftOut& left_out, bool is_whole_index) {
  for (auto entry = object.begin(); entry != object.end(); ++entry) {
    const std::string& key = entry.key();
    if (is_whole_index && key == "metadata" && entry->is_object()) {
      leave_out_extras(*entry, left_out, false);
    } else if (key != "weight_map" && key != "total_size" && key != "total_parameters") {
      left_out.add(key, "is metadata of the index itself");
    }
  }
}

}  // namespace

WeightMap read_index(const InputFile& file) { return weights_in(file, read_object(file)); }

std::set<std::string> files_named_by(const InputFile& index) {
  std::set<std::string> names;
  for (const auto& [tensor, name] : read_index(index)) {
    names.insert(std::filesystem::path(name).lexically_normal());
  }
  return names;
}

Catalogue read_indexed_files(const InputFile& index) {
  namespace fs = std::filesystem;
  const json object = read_object(index);
  const WeightMap weights = weights_in(index, object);
  WeightMap missing = weights;
  std::set<std::string> names;
  for (const auto& [tensor, name] : weights) names.insert(name);

  Catalogue catalogue;
  leave_out_extras(object, catalogue.metadata_left_out, true);
  const std::string folder = fs::path(index.path()).replace_filename(".");
  for (const std::string& name : names) {
    const InputFile file(path_inside(folder, name, index.path()));
    require_safetensors(file);
    for (StoredTensor& tensor : read_safetensors_header(file, catalogue)) {
      const auto weight = weights.find(tensor.name);
      if (weight == weights.end()) {
        catalogue.left_out.add(tensor.name, "is in " + excerpt(name) + " but not in the index");
      } else if (weight->second != name) {
        catalogue.left_out.add(
            tensor.name, "is also in " + excerpt(name) + ", which the index does not name for it");
      } else {
        missing.erase(tensor.name);
        tensor.places = {{static_cast<int>(catalogue.files.size()), tensor.offset}};
        catalogue.tensors.push_back(std::move(tensor));
      }
    }
    catalogue.files.push_back({file.path(), file.size(), {}, file.version()});
  }
  for (const auto& [tensor, name] : missing) {
    index.fail("it puts " + excerpt(tensor) + " in " + excerpt(name) + ", which lacks it");
  }
  return catalogue;
}

std::string index_text(const WeightMap& weights, std::int64_t total_bytes) {
  json index{{"weight_map", weights}};
  index["metadata"]["total_size"] = total_bytes;
  return index.dump(2) + '\n';
}

std::string shard_name(const std::string& stem, int number, int count, int variant) {
  char numbers[32];
  std::snprintf(numbers, sizeof numbers, "-%05d-of-%05d", number + 1, count);
  return stem + numbers + (variant == 0 ? "" : "." + std::to_string(variant)) + ".safetensors";
}

bool is_shard_name(const std::string& name, const std::string& stem) {
  const std::string number = "[0-9][0-9][0-9][0-9][0-9]";
  const std::string pattern =
      (stem.empty() ? "*-" : "-") + number + "-of-" + number + "*.safetensors";
  return name.starts_with(stem) &&
         ::fnmatch(pattern.c_str(), name.c_str() + stem.size(), FNM_PATHNAME) == 0;
}

}  // namespace ostraka::detail
