#include <algorithm>
#include <ostraka/sharding/shape.hpp>
#include <utility>

#include "formats/headers.hpp"
#include "formats/json_fields.hpp"

namespace ostraka::detail {
namespace {

constexpr int length_bytes = 8;

constexpr std::pair<std::string_view, ElementType> safetensors_types[] = {
    {"BOOL", element_type_of<bool>},         {"I8", element_type_of<std::int8_t>},
    {"U8", element_type_of<std::uint8_t>},   {"I16", element_type_of<std::int16_t>},
    {"U16", element_type_of<std::uint16_t>}, {"I32", element_type_of<std::int32_t>},
    {"U32", element_type_of<std::uint32_t>}, {"I64", element_type_of<std::int64_t>},
    {"U64", element_type_of<std::uint64_t>}, {"F16", element_type_of<float16>},
    {"BF16", element_type_of<bfloat16>},     {"F32", element_type_of<float>},
    {"F64", element_type_of<double>},        {"C64", element_type_of<std::complex<float>>}};

ElementType element_type(const JsonFields& fields) {
  const std::string& dtype = fields.text("dtype");
  for (const auto& [listed, type] : safetensors_types) {
    if (listed == dtype) return type;
  }
  if (dtype.starts_with("F8_")) return {ElementKind::opaque, 1};
  throw UnreadableFile(fields.file.path(), fields.owner + " has the element type " +
                                               excerpt(dtype) +
                                               ", which is unknown or smaller than a byte");
}

StoredTensor read_entry(const InputFile& file, const std::string& name, const json& entry,
                        std::int64_t data_start) {
  const JsonFields fields{file, entry, excerpt(name)};
  StoredTensor tensor;
  tensor.name = name;
  tensor.element_type = element_type(fields);
  if (tensor.element_type.kind == ElementKind::opaque) tensor.encoding = fields.text("dtype");
  tensor.shape = fields.integers("shape");
  tensor.bytes = checked_bytes(file, tensor);
  const auto range = fields.integers("data_offsets");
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

void add_metadata(const json& entries, Catalogue& catalogue) {
  if (!entries.is_object()) {
    if (!entries.is_null()) catalogue.metadata_left_out.add("__metadata__", "is not an object");
    return;
  }
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    if (!entry->is_string()) {
      catalogue.metadata_left_out.add(entry.key(), "is metadata that is not a string");
      continue;
    }
    const auto& value = entry->get_ref<const std::string&>();
    if (catalogue.metadata.emplace(entry.key(), value).first->second != value) {
      catalogue.metadata_left_out.add(entry.key(), "is metadata with other values in later files");
    }
  }
}

}  // namespace

std::vector<StoredTensor> read_safetensors_header(const InputFile& file, Catalogue& catalogue) {
  const std::string text = read_sized_header(file, 0, length_bytes);
  const json header = parse_object(file, text, "its header", length_bytes);
  if (header.contains("__metadata__")) add_metadata(header["__metadata__"], catalogue);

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

std::optional<std::string> safetensors_type_name(ElementType type, const std::string& encoding) {
  for (const auto& [name, listed] : safetensors_types) {
    if (listed == type) return std::string(name);
  }
  if (type.bytes == 1 && encoding.starts_with("F8_")) return encoding;
  return std::nullopt;
}

std::string lay_out_safetensors(std::vector<StoredTensor>& tensors, const Metadata& metadata) {
  json header = json::object();
  if (!metadata.empty()) header["__metadata__"] = metadata;
  // With the widest elements first, all are aligned for readers that map the file.
  std::int64_t end = 0;
  for (const int width : {8, 4, 2, 1}) {
    for (StoredTensor& tensor : tensors) {
      if (tensor.element_type.bytes != width) continue;
      tensor.offset = std::exchange(end, end + tensor.bytes);
      json& entry = header[tensor.name];
      entry["dtype"] = safetensors_type_name(tensor.element_type, tensor.encoding).value();
      entry["shape"] = tensor.shape;
      entry["data_offsets"] = std::vector{tensor.offset, end};
    }
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  std::string length;
  for (int i = 0; i < length_bytes; ++i) length += static_cast<char>(text.size() >> 8 * i);
  for (StoredTensor& tensor : tensors) tensor.offset += length_bytes + std::ssize(text);
  return length + text;
}

}  // namespace ostraka::detail
