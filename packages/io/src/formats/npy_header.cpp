#include <algorithm>
#include <bit>
#include <charconv>
#include <set>

#include "formats/headers.hpp"

namespace ostraka::detail {
namespace {

/// Reads the Python literal {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }.
class HeaderParser {
 public:
  HeaderParser(const Input& file, std::string_view text) : file_(file), rest_(text) {}

  StoredTensor parse() {
    StoredTensor tensor;
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      keys.insert(key);
      expect(":");
      read_value(key, tensor);
      if (!accept(",") && !at("}")) fail("',' or '}'");
    }
    skip_spaces();
    if (!rest_.empty()) fail("only spaces after '}'");
    if (keys.size() != 3) file_.fail("its header lacks 'descr', 'fortran_order' or 'shape'");
    return tensor;
  }

 private:
  void read_value(std::string_view key, StoredTensor& tensor) {
    if (key == "descr") {
      read_type(tensor);
    } else if (key == "fortran_order") {
      tensor.column_major = accept("True");
      if (!tensor.column_major && !accept("False")) fail("True or False");
    } else if (key == "shape") {
      tensor.shape = shape();
    } else {
      file_.fail("its header has the unknown key " + excerpt(key));
    }
  }

  void read_type(StoredTensor& tensor) {
    if (at("[")) {
      throw UnsupportedArray(file_,
                             "it holds records with named fields; save each field as an array");
    }
    const std::string_view descr = string();
    const bool has_order = descr.find_first_of("<>|=") == 0;
    const auto type = npy_element_type(descr.substr(has_order ? 1 : 0));
    if (!type) {
      throw UnsupportedArray(
          file_,
          "its element type " + excerpt(descr) +
              " is not a bool, an integer, a float of up to 64 bits or a complex number of up "
              "to 128; convert it with astype before saving");
    }
    tensor.element_type = *type;
    tensor.big_endian =
        std::endian::native == std::endian::big ? !descr.starts_with('<') : descr.starts_with('>');
  }

  std::vector<std::int64_t> shape() {
    std::vector<std::int64_t> extents;
    expect("(");
    while (!accept(")")) {
      extents.push_back(extent());
      if (!accept(",") && !at(")")) fail("',' or ')'");
    }
    return extents;
  }

  std::int64_t extent() {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) fail("an extent between 0 and 2^62");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 marks long integers
    return value;
  }

  std::string_view string() {
    if (!at("'") && !at("\"")) fail("a string");
    const std::size_t end = rest_.find(rest_.front(), 1);
    if (end == std::string_view::npos) fail("a closed string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool at(std::string_view token) {
    skip_spaces();
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!at(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(excerpt(token));
  }

  [[noreturn]] void fail(const std::string& expected) const {
    const std::string_view line = rest_.substr(0, rest_.find_last_not_of(" \n") + 1);
    file_.fail("its header is damaged: expected " + expected + " at " +
               (line.empty() ? "the end" : excerpt(line)));
  }

  const Input& file_;
  std::string_view rest_;
};

}  // namespace

StoredTensor read_npy_header(const Input& file, std::int64_t start) {
  const std::int64_t version_offset = start + std::ssize(npy_magic);
  const std::int64_t length_offset = version_offset + 2;
  file.require(version_offset, 2, "the format's version");
  if (file.read_text(start, npy_magic.size()) != npy_magic) {
    file.fail("it does not start like a .npy file");
  }
  unsigned char version[2];
  file.read(version_offset, 2, version);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    file.fail("it has .npy version " + std::to_string(version[0]) + "." +
              std::to_string(version[1]) + "; versions 1.0, 2.0 and 3.0 can be read");
  }
  const int length_bytes = version[0] == 1 ? 2 : 4;
  const std::string header = read_sized_header(file, length_offset, length_bytes);

  StoredTensor tensor = HeaderParser(file, header).parse();
  tensor.name = lone_tensor_name;
  tensor.offset = length_offset + length_bytes + std::ssize(header);
  tensor.bytes = checked_bytes(file, tensor);
  file.require(tensor.offset, tensor.bytes, "the data");
  return tensor;
}

void list_npy(const Input& file, Catalogue& catalogue) {
  constexpr int most_arrays = 100;
  const StoredTensor& first = catalogue.tensors.emplace_back(read_npy_header(file));
  std::int64_t end = first.offset + first.bytes;
  for (int number = 2; number <= most_arrays && end < file.size(); ++number) {
    try {
      const StoredTensor next = read_npy_header(file, end);
      catalogue.left_out.add("array " + std::to_string(number),
                             "is " + to_string(next.element_type) + " " + to_string(next.shape) +
                                 " and follows the first array; save each to a file of its own");
      end = next.offset + next.bytes;
    } catch (const IoError&) {
      break;
    }
  }
  if (end == file.size()) return;
  catalogue.left_out.add("trailing bytes", "follow from byte " + std::to_string(end) + " to " +
                                               std::to_string(file.size()));
}

std::string npy_header(ElementType type, const std::vector<std::int64_t>& shape,
                       bool column_major) {
  std::string text = "{'descr': '";
  text += std::endian::native == std::endian::big ? '>' : '<';
  text += npy_type_name(type).value() + "', 'fortran_order': " + (column_major ? "True" : "False") +
          ", 'shape': (";
  for (const std::int64_t extent : shape) text += std::to_string(extent) + ", ";
  text += "), }";

  // Magic, version 1.0 and a 16-bit length come first; the data starts on a multiple of 64.
  constexpr std::size_t preamble_bytes = npy_magic.size() + 4;
  text.append(63 - (preamble_bytes + text.size()) % 64, ' ').push_back('\n');
  std::string header(npy_magic);
  header += {1, 0, static_cast<char>(text.size() & 0xff), static_cast<char>(text.size() >> 8)};
  return header + text;
}

}  // namespace ostraka::detail
