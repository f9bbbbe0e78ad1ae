#include <algorithm>
#include <bit>
#include <ostraka/io/detail/tensor_file.hpp>
#include <utility>

#include "headers.hpp"

namespace ostraka {
namespace detail {
namespace {

/// Files that people take for tensor files, by their first bytes.
constexpr std::pair<std::string_view, const char*> look_alikes[] = {
    {"PK\x03\x04",
     "it is a zip archive; unzip a .npz into its .npy files, or save a PyTorch checkpoint as "
     ".safetensors"},
    {"\x1f\x8b", "it is compressed; gunzip it first"},
    {"\x89HDF", "it is an HDF5 file, not a .npy or .safetensors file"},
    {"version https:", "it is a Git LFS pointer; fetch the file with 'git lfs pull'"},
    {"<!DOCTYPE", "it is a web page; download the file itself"},
    {"<!doctype", "it is a web page; download the file itself"}};

/// Safetensors has no magic number, only a 64-bit length and then a JSON object.
bool starts_like_safetensors(std::string_view start) {
  const std::size_t brace = start.find_first_not_of(" \t\r\n", 8);
  return brace != std::string_view::npos && start[brace] == '{' && start[7] == '\0';
}

std::vector<StoredTensor> read_header(const InputFile& file) {
  if (file.size() == 0) file.fail("it is empty");
  const std::string start = file.read_text(0, std::min<std::int64_t>(file.size(), 64));
  if (npy_magic.starts_with(start.substr(0, npy_magic.size()))) return {read_npy_header(file)};
  if (starts_like_safetensors(start)) return read_safetensors_header(file);
  for (const auto& [magic, advice] : look_alikes) {
    if (start.starts_with(magic)) file.fail(advice);
  }
  if (file.path().ends_with(".safetensors")) return read_safetensors_header(file);
  file.fail("it does not start like a .npy or .safetensors file");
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

TensorFile::TensorFile(const std::string& path) : input_(path), tensors_(read_header(input_)) {}

const StoredTensor& TensorFile::find(const std::string& name) const {
  for (const StoredTensor& tensor : tensors_) {
    if (tensor.name == name) return tensor;
  }
  input_.fail("it has no tensor " + excerpt(name) + "; " + describe_contents(tensors_));
}

const StoredTensor& TensorFile::only() const {
  if (tensors_.size() != 1) input_.fail("name the tensor to load; " + describe_contents(tensors_));
  return tensors_.front();
}

void decode(const StoredTensor& tensor, std::span<std::byte> elements) {
  const auto [kind, bytes] = tensor.element_type;
  if (kind == ElementKind::boolean) {
    // NumPy reads any other byte as true; C++ allows a bool to be only 0 or 1.
    for (std::byte& value : elements) value = std::byte{value != std::byte{0}};
  }
  const bool native = tensor.big_endian == (std::endian::native == std::endian::big);
  if (native || kind == ElementKind::opaque) return;
  const bool is_complex = kind == ElementKind::complex64 || kind == ElementKind::complex128;
  const int width = is_complex ? bytes / 2 : bytes;
  for (auto number = elements.begin(); number != elements.end(); number += width) {
    std::reverse(number, number + width);
  }
}

}  // namespace detail

std::vector<TensorInfo> list_tensors(const std::string& path) {
  const detail::TensorFile file(path);
  return {file.tensors().begin(), file.tensors().end()};
}

}  // namespace ostraka
