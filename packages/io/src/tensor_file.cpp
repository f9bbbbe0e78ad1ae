// Opening: which format a path has, and what it holds.
#include <algorithm>
#include <filesystem>
#include <ostraka/io/detail/tensor_file.hpp>
#include <utility>

#include "formats/hdf5.hpp"
#include "formats/headers.hpp"
#include "formats/index.hpp"
#include "formats/manifest.hpp"
#include "parts/layout.hpp"

namespace ostraka::detail {
namespace {

namespace fs = std::filesystem;

/// Files that people take for tensor files, by their first bytes.
constexpr std::pair<std::string_view, const char*> look_alikes[] = {
    {"PK\x03\x04",
     "it is a zip archive; unzip a .npz into its .npy files, or save a PyTorch checkpoint as "
     ".safetensors"},
    {"\x1f\x8b", "it is compressed; gunzip it first"},
    {"\xff\xfe", "it is UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "it is UTF-16 text; save it as UTF-8"},
    {"version https:", "it is a Git LFS pointer; fetch the file with 'git lfs pull'"},
    {"<!DOCTYPE", "it is a web page; download the file itself"},
    {"<!doctype", "it is a web page; download the file itself"}};

enum class Kind { npy, safetensors, hdf5, json };

bool brace_is_next(std::string_view text, std::size_t from) {
  const std::size_t brace = text.find_first_not_of(" \t\r\n", from);
  return brace != std::string_view::npos && text[brace] == '{';
}

Kind kind_of(const InputFile& file) {
  if (file.size() == 0) file.fail("it is empty");
  const std::string start = file.read_text(0, std::min<std::int64_t>(file.size(), 64));
  if (npy_magic.starts_with(start.substr(0, npy_magic.size()))) return Kind::npy;
  // Safetensors has no magic number, only a 64-bit length and then a JSON object.
  if (brace_is_next(start, 8) && start[7] == '\0') return Kind::safetensors;
  for (const auto& [magic, advice] : look_alikes) {
    if (start.starts_with(magic)) file.fail(advice);
  }
  // HDF5's signature may follow a user's block, as in MATLAB's files.
  for (std::int64_t at = 0; at + 8 <= file.size(); at = std::max<std::int64_t>(512, 2 * at)) {
    if (file.read_text(at, 8) == "\x89HDF\r\n\x1a\n") return Kind::hdf5;
  }
  if (file.path().ends_with(".safetensors")) return Kind::safetensors;
  if (file.path().ends_with(".json") || brace_is_next(start, 0)) return Kind::json;
  file.fail("it does not start like a .npy, .safetensors or HDF5 file, or an index");
}

/// The file that stands for a folder: a checkpoint's manifest, or a model's index or weights.
std::string main_file_of(const std::string& folder) {
  std::error_code error;
  if (fs::exists(fs::symlink_status(fs::path(folder) / manifest_name, error))) {
    return path_inside(folder, manifest_name);
  }
  for (const std::string_view ending : {index_ending, std::string_view(".safetensors")}) {
    std::vector<std::string> found;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
      // An archive from macOS has a "._" twin of each file.
      if (entry.path().filename().native().starts_with("._")) continue;
      if (entry.path().native().ends_with(ending)) found.push_back(entry.path());
    }
    if (error) fail_to_read(folder, error.message());
    // A shard without its index is not the model.
    if (found.size() == 1 && !is_shard_name(fs::path(found[0]).filename(), "")) return found[0];
    if (!found.empty()) break;
  }
  fail_to_read(folder, std::string("it is a folder with no ") + manifest_name +
                           ", so no save to it has finished, and not that of one model; name a "
                           "file in it");
}

std::string describe_contents(const std::vector<StoredTensor>& tensors) {
  constexpr std::size_t most_names = 4;
  std::string text = "it holds " + std::to_string(tensors.size());
  text += tensors.size() == 1 ? " tensor" : " tensors";
  for (std::size_t i = 0; i < std::min(tensors.size(), most_names); ++i) {
    text += i == 0 ? ": " : ", ";
    text += excerpt(tensors[i].name);
  }
  return tensors.size() > most_names ? text + ", ..." : text;
}

}  // namespace

void require_safetensors(const InputFile& file) {
  if (kind_of(file) != Kind::safetensors) file.fail("an index may only name .safetensors files");
}

TensorFile::TensorFile(const std::string& path) : path_(path), catalogue_(read_catalogue()) {
  for (StoredTensor& tensor : catalogue_.tensors) {
    if (!numbers_.emplace(tensor.name, numbers_.size()).second) {
      fail_to_read(path, "it has two tensors named " + excerpt(tensor.name));
    }
    if (tensor.places.empty()) tensor.places = {{0, tensor.offset}};
    if (tensor.places.size() == 1) tensor.cuts = uncut(tensor.shape);
  }
}

Catalogue TensorFile::read_catalogue() {
  std::error_code error;
  open_file_ =
      std::make_shared<InputFile>(fs::is_directory(path_, error) ? main_file_of(path_) : path_);
  const InputFile& file = *open_file_;
  if (fs::path(file.path()).filename() == manifest_name) {
    folder_ = fs::path(file.path()).replace_filename(".");
    return read_manifest(file);
  }
  Catalogue catalogue{.files = {{file.path(), file.size()}}};
  switch (kind_of(file)) {
    case Kind::npy:
      catalogue.tensors = {read_npy_header(file)};
      break;
    case Kind::safetensors:
      catalogue.tensors = read_safetensors_header(file, &catalogue.metadata);
      break;
    case Kind::hdf5:
      hdf5_ = open_hdf5(file.path(), catalogue);
      break;
    case Kind::json:
      return read_indexed_files(file);
  }
  open_number_ = 0;
  return catalogue;
}

const StoredTensor& TensorFile::find(const std::string& name) const {
  const std::string key = hdf5_ && name.starts_with('/') ? name.substr(1) : name;
  if (const auto found = numbers_.find(key); found != numbers_.end()) {
    return tensors()[found->second];
  }
  if (const auto found = catalogue_.left_out.find(key); found != catalogue_.left_out.end()) {
    fail_to_read(path_, excerpt(name) + " " + found->second);
  }
  for (const auto& [group, reason] : catalogue_.left_out) {
    if (hdf5_ && key.starts_with(group + '/')) fail_to_read(path_, excerpt(group) + " " + reason);
  }
  fail_to_read(path_, "it has no tensor " + excerpt(name) + "; " + describe_contents(tensors()));
}

const StoredTensor& TensorFile::only() const {
  if (tensors().empty() && !catalogue_.left_out.empty()) find(catalogue_.left_out.begin()->first);
  if (tensors().size() != 1) {
    fail_to_read(path_, "name the tensor to load; " + describe_contents(tensors()));
  }
  return tensors().front();
}

}  // namespace ostraka::detail
