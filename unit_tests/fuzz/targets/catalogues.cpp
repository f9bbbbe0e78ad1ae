// A checkpoint's manifest, Hugging Face's index, and the rules of `ostraka reshard`.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/checksums.hpp"
#include "formats/index.hpp"
#include "formats/manifest.hpp"
#include "fuzz.hpp"
#include "reshard/rules.hpp"

namespace ostraka::fuzz {
namespace {

bool stays_in_folder(const std::string& name) {
  return !name.empty() && name[0] != '/' && ("/" + name + "/").find("/../") == std::string::npos;
}

/// An edit should not stop at the checksum.
std::string with_checksum(const std::string& input) {
  if (std::count(input.begin(), input.end(), '[') + std::count(input.begin(), input.end(), '{') >
      99) {
    return input;  // Writing it again would recurse that deeply.
  }
  nlohmann::json manifest = nlohmann::json::parse(input, nullptr, false);
  if (!manifest.is_object() || manifest.contains("checksum")) return input;
  const std::string text = manifest.dump();
  manifest["checksum"] = detail::crc32c(0, text.data(), text.size());
  return manifest.dump();
}

void run_manifest(const std::string& input) {
  const detail::Catalogue catalogue =
      detail::read_manifest(detail::InputFile(write_file("manifest", with_checksum(input))));
  for (const detail::DataFile& file : catalogue.files) {
    expect("a data file is in the folder", [&] { return stays_in_folder(file.path); });
  }
  for (const detail::StoredTensor& tensor : catalogue.tensors) {
    expect("the pieces are inside their files, and make up the tensor", [&] {
      std::int64_t total = 0;
      for (int piece = 0; piece < tensor.cuts.mesh_shape().size(); ++piece) {
        const std::int64_t bytes = detail::piece_bytes(tensor.cuts, piece, tensor.element_type);
        const detail::Place place = tensor.places.at(piece);
        if (bytes > 0 && place.offset > catalogue.files.at(place.file).bytes - bytes) return false;
        total += bytes;
      }
      return total == tensor.bytes;
    });
  }
}

void run_index(const std::string& input) {
  for (const auto& weight : detail::read_index(detail::InputFile(write_file("index", input)))) {
    expect("a tensor's file is in the folder", [&] { return stays_in_folder(weight.second); });
  }
}

void run_rules(const std::string& input) {
  for (const cli::Rule& rule : cli::parse_rules(input, "rules")) {
    rule.matches("h.11.attn.q.weight");
    expect("a rule has two sides, and fits its own glob", [&] {
      return !rule.glob.empty() && !rule.placements.empty() && rule.matches(rule.glob);
    });
  }
}

const std::string manifest_start = R"({"format":"ostraka-checkpoint","version":1,)";

const Register manifest_target(
    {"manifest",
     {manifest_start + R"("files":[],"tensors":[]})",
      manifest_start +
          R"x("metadata":{"step":"7"},"files":[{"name":"a.bin","bytes":51,"seed":9},)x"
          R"x({"name":"b/c.bin","bytes":32,"seed":4294967295}],"tensors":[{"name":"u","dtype":"f64",)x"
          R"x("shape":[5,2],"order":"F","grid":[2,1],"cuts":"S(0),BC(1,2)","files":[0,1]},)x"
          R"x({"name":"\u00e9","dtype":"opaque[3]","encoding":"F8_E4M3","shape":[],"order":"C",)x"
          R"x("grid":[],"cuts":"","files":[0]}]})x"},
     run_manifest});

const Register index_target(
    {"index",
     {R"({"metadata":{"total_size":8},"weight_map":{"a":"m-1.safetensors","b":"./d/.x.."}})",
      "\xef\xbb\xbf{\r\n\"weight_map\": {}}"},
     run_index});

const Register rules_target(
    {"rules",
     {"# all\n*.{q, k}.weight = tp:S(1)  # columns\r\n'h.[0-9]?\\=*'=\"BC(0,2,first=1)\"\r",
      "\ufeff\u201c*\u201d\u00a0=\tR", std::string("\xff\xfe*\0=\0R\0\r\0\n\0", 12)},
     run_rules});

}  // namespace
}  // namespace ostraka::fuzz
