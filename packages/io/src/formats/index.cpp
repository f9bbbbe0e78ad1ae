#include "formats/index.hpp"

#include <fnmatch.h>

#include <cstdio>
#include <filesystem>
#include <set>

#include "formats/headers.hpp"
#include "formats/json_fields.hpp"

namespace ostraka::detail {

WeightMap read_index(const InputFile& file) {
  const json index = read_object(file);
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

Catalogue read_indexed_files(const InputFile& index) {
  namespace fs = std::filesystem;
  const WeightMap weights = read_index(index);
  WeightMap missing = weights;
  std::set<std::string> names;
  for (const auto& [tensor, name] : weights) names.insert(name);

  Catalogue catalogue;
  const std::string folder = fs::path(index.path()).replace_filename(".");
  for (const std::string& name : names) {
    const InputFile file(path_inside(folder, name, index.path()));
    require_safetensors(file);
    for (StoredTensor& tensor : read_safetensors_header(file, &catalogue.metadata)) {
      const auto weight = weights.find(tensor.name);
      if (weight == weights.end()) {
        catalogue.left_out[tensor.name] = "is in " + excerpt(name) + " but not in the index";
      } else if (weight->second == name) {
        missing.erase(tensor.name);
        tensor.places = {{static_cast<int>(catalogue.files.size()), tensor.offset}};
        catalogue.tensors.push_back(std::move(tensor));
      }
    }
    std::error_code error;
    catalogue.files.push_back(
        {file.path(), file.size(), {}, fs::last_write_time(file.path(), error)});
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
