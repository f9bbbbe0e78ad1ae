// A checkpoint's manifest and data files, Hugging Face's index, and rules files.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/checksums.hpp"
#include "formats/data_file.hpp"
#include "formats/data_file_names.hpp"
#include "formats/index.hpp"
#include "formats/manifest.hpp"
#include "fuzz.hpp"
#include "rule_text.hpp"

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

void check_numbered_files(const detail::Catalogue& catalogue) {
  for (const detail::StoredTensor& tensor : catalogue.tensors) {
    const int pieces = tensor.cuts.mesh_shape().size();
    for (const int piece : {0, pieces / 2, pieces - 1}) {
      expect("a piece has a file of its own in the folder, with room for it", [&] {
        const int number = file_of_piece(tensor, piece);
        return number < catalogue.numbered->count &&
               tensor.writers.piece_of(number - tensor.first_file) == piece &&
               stays_in_folder(data_file_path(*catalogue.numbered, number)) &&
               data_file_bytes(catalogue.tensors, number) >=
                   detail::piece_bytes(tensor.cuts, piece, tensor.element_type);
      });
    }
  }
}

void run_manifest(const std::string& input) {
  const detail::Catalogue catalogue =
      detail::read_manifest(detail::InputFile(write_file("manifest", with_checksum(input))));
  if (catalogue.numbered) return check_numbered_files(catalogue);
  for (const detail::DataFile& file : catalogue.files) {
    expect("a data file is in the folder", [&] { return stays_in_folder(file.path); });
  }
  for (const detail::StoredTensor& tensor : catalogue.tensors) {
    expect("the pieces are inside their files, and make up the tensor", [&] {
      std::int64_t total = 0;
      for (int piece = 0; piece < tensor.cuts.mesh_shape().size(); ++piece) {
        const std::int64_t bytes = detail::piece_bytes(tensor.cuts, piece, tensor.element_type);
        const detail::FilePosition place = tensor.places.at(piece);
        if (bytes > 0 && place.offset > catalogue.files.at(place.file).bytes - bytes) return false;
        total += bytes;
      }
      return total == tensor.bytes;
    });
  }
}

/// The input is the start of the index, and then the pieces. An edit should not stop at the sums.
void run_data_file(const std::string& input) {
  std::string data = input.substr(0, 16);
  data.resize(detail::block_bytes);
  data += input.substr(std::min<std::size_t>(16, input.size()));
  detail::BlockSums sums(detail::crc32c(0, "data", 4));
  sums.add(reinterpret_cast<const std::byte*>(data.data()), std::ssize(data));
  sums.finish();
  const detail::DataFileReader file(write_file("data", data + sums.table), 2);
  for (const int tensor : {0, 1}) {
    const std::int64_t start = file.start_of(tensor, 4);
    expect("a piece is among the data", [&] {
      std::string piece(4, ' ');
      file.read(start, 4, reinterpret_cast<std::byte*>(piece.data()));
      return start >= detail::block_bytes && piece == data.substr(start, 4);
    });
  }
}

void run_index(const std::string& input) {
  for (const auto& weight : detail::read_index(detail::InputFile(write_file("index", input)))) {
    expect("a tensor's file is in the folder", [&] { return stays_in_folder(weight.second); });
  }
}

void run_rules(const std::string& input) {
  for (const NamedSharding& rule : detail::parse_rules(input, "rules")) {
    const detail::Glob glob(rule.name, "rule");
    glob.matches("h.11.attn.q.weight");
    expect("a rule has a glob, and fits it",
           [&] { return !rule.name.empty() && glob.matches(rule.name); });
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

const Register manifest_2_target(
    {"manifest-2",
     {R"x({"format":"ostraka-checkpoint","version":2,"metadata":{"step":"7"},)x"
      R"x("save":"5d1c07e2a9b34f60","files":8,"files_per_folder":4,"sizes":[{"of_pieces":[1,4]}],)x"
      R"x("tensors":[{"name":"u","dtype":"f64","shape":[5,2],"order":"F","grid":[2,2],)x"
      R"x("cuts":"S(0),BC(1,1)","sizes":[0,null],"writers":[3,2],"kept":[1],"turn":2,"first_file":0},)x"
      R"x({"name":"v","dtype":"opaque[3]","encoding":"F8_E4M3","shape":[],"order":"C","grid":[],)x"
      R"x("cuts":"","writers":[2],"kept":[],"turn":1,"first_file":6}]})x"},
     run_manifest});

const Register data_file_target({"data-file",
                                 {std::string("\0\20\0\0\0\0\0\0\4\20\0\0\0\0\0\0", 16) +
                                  "one two "},
                                 run_data_file});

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
