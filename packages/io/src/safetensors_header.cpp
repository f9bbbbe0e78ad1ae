#include <algorithm>
#include <nlohmann/json.hpp>
#include <ostraka/sharding/limits.hpp>
#include <ostraka/sharding/shape.hpp>
#include <utility>

#include "headers.hpp"

namespace ostraka::detail {
namespace {

using nlohmann::json;

constexpr int length_bytes = 8;

constexpr std::pair<std::string_view, ElementType> safetensors_types[] = {
    {"BOOL", element_type_of<bool>},         {"I8", element_type_of<std::int8_t>},
    {"U8", element_type_of<std::uint8_t>},   {"I16", element_type_of<std::int16_t>},
    {"U16", element_type_of<std::uint16_t>}, {"I32", element_type_of<std::int32_t>},
    {"U32", element_type_of<std::uint32_t>}, {"I64", element_type_of<std::int64_t>},
    {"U64", element_type_of<std::uint64_t>}, {"F16", element_type_of<float16>},
    {"BF16", element_type_of<bfloat16>},     {"F32", element_type_of<float>},
    {"F64", element_type_of<double>},        {"C64", element_type_of<std::complex<float>>}};

/// Each level of nesting costs the parser about 70 bytes, and a real header has three.
bool is_shallow(std::string_view text) {
  constexpr int deepest = 32;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size() && depth <= deepest; ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (!in_string) depth += int{c == '[' || c == '{'} - int{c == ']' || c == '}'};
  }
  return depth <= deepest;
}

json parse_header(const InputFile& file, const std::string& text) {
  if (!is_shallow(text)) file.fail("its header is damaged: it nests too deeply");
  try {
    return json::parse(text);
  } catch (const json::parse_error& error) {
    file.fail("its header is damaged: it is not JSON at byte " +
              std::to_string(length_bytes + error.byte - 1));
  } catch (const json::exception&) {
    file.fail("its header is damaged: it has a number that is too large");
  }
}

ElementType element_type(const InputFile& file, const std::string& name, const json& entry) {
  const auto field = entry.find("dtype");
  if (field == entry.end() || !field->is_string()) file.fail(excerpt(name) + " has no \"dtype\"");
  const auto& dtype = field->get_ref<const std::string&>();
  for (const auto& [listed, type] : safetensors_types) {
    if (listed == dtype) return type;
  }
  if (dtype.starts_with("F8_")) return {ElementKind::opaque, 1};
  file.fail(excerpt(name) + " has the element type " + excerpt(dtype) +
            ", which is unknown or smaller than a byte");
}

std::vector<std::int64_t> integers(const InputFile& file, const std::string& name,
                                   const json& entry, const std::string& key) {
  const auto in_range = [](const json& number) {
    return number.is_number_unsigned() && number.get<std::uint64_t>() <= max_tensor_bytes;
  };
  const auto field = entry.find(key);
  if (field == entry.end() || !field->is_array() ||
      !std::all_of(field->begin(), field->end(), in_range)) {
    file.fail(excerpt(name) + " needs \"" + key + "\" as a list of integers between 0 and 2^62");
  }
  return field->get<std::vector<std::int64_t>>();
}

StoredTensor read_entry(const InputFile& file, const std::string& name, const json& entry,
                        std::int64_t data_start) {
  StoredTensor tensor;
  tensor.name = name;
  tensor.element_type = element_type(file, name, entry);
  tensor.shape = integers(file, name, entry, "shape");
  tensor.bytes = checked_bytes(file, tensor);
  const auto range = integers(file, name, entry, "data_offsets");
  if (range.size() != 2 || range[1] - range[0] != tensor.bytes) {
    file.fail(excerpt(name) + " is " + to_string(tensor.shape) + " of " +
              to_string(tensor.element_type) + ", which takes " + std::to_string(tensor.bytes) +
              " bytes, but its \"data_offsets\" do not span that many");
  }
  tensor.offset = data_start + range[0];
  return tensor;
}

/// The format has the tensors cover the data exactly, which also exposes a name used twice.
void check_coverage(const InputFile& file, const std::vector<StoredTensor>& tensors,
                    std::int64_t data_start) {
  std::int64_t covered = data_start;
  const auto refuse_gap_before = [&](std::int64_t next) {
    if (next <= covered) return;
    file.fail("bytes " + std::to_string(covered) + " to " + std::to_string(next) +
              " belong to no tensor, so it is damaged or uses a name twice");
  };
  for (const StoredTensor& tensor : tensors) {
    file.require(tensor.offset, tensor.bytes, excerpt(tensor.name));
    if (tensor.bytes == 0) continue;
    if (tensor.offset < covered) file.fail(excerpt(tensor.name) + " overlaps another tensor");
    refuse_gap_before(tensor.offset);
    covered += tensor.bytes;
  }
  refuse_gap_before(file.size());
}

}  // namespace

std::vector<StoredTensor> read_safetensors_header(const InputFile& file) {
  const std::string text = read_sized_header(file, 0, length_bytes);
  const json header = parse_header(file, text);
  if (!header.is_object()) file.fail("its header is damaged: it is not a JSON object");

  const std::int64_t data_start = length_bytes + std::ssize(text);
  std::vector<StoredTensor> tensors;
  for (auto entry = header.begin(); entry != header.end(); ++entry) {
    if (entry.key() == "__metadata__") continue;
    tensors.push_back(read_entry(file, entry.key(), entry.value(), data_start));
  }
  std::stable_sort(tensors.begin(), tensors.end(), [](const auto& a, const auto& b) {
    return std::pair(a.offset, a.bytes) < std::pair(b.offset, b.bytes);
  });
  check_coverage(file, tensors, data_start);
  return tensors;
}

}  // namespace ostraka::detail
