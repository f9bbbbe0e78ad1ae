#include "formats/headers.hpp"

#include <algorithm>
#include <ostraka/sharding/limits.hpp>
#include <ostraka/sharding/shape.hpp>

namespace ostraka::detail {

std::string read_sized_header(const Input& file, std::int64_t offset, int length_bytes) {
  file.require(offset, length_bytes, "the header's length");
  const std::string digits = file.read_text(offset, length_bytes);
  std::uint64_t length = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    length = length << 8 | static_cast<unsigned char>(*digit);
  }
  if (length > max_header_bytes) {
    file.fail("its header claims " + std::to_string(length) + " bytes, past the limit of 100 MB");
  }
  file.require(offset + length_bytes, static_cast<std::int64_t>(length), "the header");
  return file.read_text(offset + length_bytes, static_cast<std::int64_t>(length));
}

std::string read_whole(const Input& file) {
  if (file.size() > max_header_bytes) file.fail("it is past the limit of 100 MB");
  return file.read_text(0, file.size());
}

std::int64_t checked_bytes(const Input& file, const TensorInfo& tensor) {
  if (tensor.shape.size() > max_dims) {
    throw UnreadableFile(file.path(), excerpt(tensor.name) + " has " +
                                          std::to_string(tensor.shape.size()) +
                                          " dims, past the limit of " + std::to_string(max_dims));
  }
  const auto bytes = bytes_within_limit(tensor);
  if (!bytes) {
    file.fail(excerpt(tensor.name) + " has the shape " + to_string(tensor.shape) +
              ", past the limit of 2^62 bytes");
  }
  return *bytes;
}

std::optional<std::int64_t> bytes_within_limit(const TensorInfo& tensor) {
  std::int64_t bytes = tensor.element_type.bytes;
  bool empty = false;
  for (const std::int64_t extent : tensor.shape) {
    if (extent < 0 || extent > max_tensor_bytes / bytes) return std::nullopt;
    empty = empty || extent == 0;
    if (extent != 0) bytes *= extent;
  }
  return empty ? 0 : bytes;
}

std::string summary_of(const std::string& facts) {
  constexpr std::size_t longest = 300;
  if (facts.size() <= longest) return facts;
  const std::size_t end = facts.rfind(' ', longest);
  return facts.substr(0, end == std::string::npos ? 0 : end) + " ..., which hashes to " +
         std::to_string(std::hash<std::string>()(facts));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 100;
  std::string result = "'";
  for (const unsigned char c : text) {
    const bool continues_character = (c & 0xc0) == 0x80;
    if (result.size() > longest + (continues_character ? 3 : 0)) return result + "...'";
    result += c < 0x20 || c == 0x7f ? '?' : static_cast<char>(c);
  }
  return result + "'";
}

std::string excerpts(const std::vector<std::string>& texts) {
  const std::size_t shown = std::min<std::size_t>(texts.size(), 4);
  std::string list;
  for (std::size_t i = 0; i < shown; ++i) list += (i == 0 ? "" : ", ") + excerpt(texts[i]);
  return shown == texts.size() ? list
                               : list + " and " + std::to_string(texts.size() - shown) + " more";
}

}  // namespace ostraka::detail
