#include <charconv>
#include <utility>

#include "headers.hpp"

namespace ostraka::detail {
namespace {

constexpr std::pair<std::string_view, ElementType> npy_types[] = {
    {"b1", element_type_of<bool>},
    {"i1", element_type_of<std::int8_t>},
    {"u1", element_type_of<std::uint8_t>},
    {"i2", element_type_of<std::int16_t>},
    {"u2", element_type_of<std::uint16_t>},
    {"i4", element_type_of<std::int32_t>},
    {"u4", element_type_of<std::uint32_t>},
    {"i8", element_type_of<std::int64_t>},
    {"u8", element_type_of<std::uint64_t>},
    {"f2", element_type_of<float16>},
    {"f4", element_type_of<float>},
    {"f8", element_type_of<double>},
    {"c8", element_type_of<std::complex<float>>},
    {"c16", element_type_of<std::complex<double>>}};

}  // namespace

std::optional<std::string> npy_type_name(ElementType type) {
  if (type.kind == ElementKind::opaque) return std::string("V").append(std::to_string(type.bytes));
  for (const auto& [name, listed] : npy_types) {
    if (listed == type) return std::string(name);
  }
  return std::nullopt;
}

std::optional<ElementType> npy_element_type(std::string_view name) {
  for (const auto& [listed, type] : npy_types) {
    if (listed == name) return type;
  }
  if (!name.starts_with('V')) return std::nullopt;
  std::int32_t bytes = 0;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data() + 1, end, bytes).ptr != end || bytes < 1) return std::nullopt;
  return ElementType{ElementKind::opaque, bytes};
}

}  // namespace ostraka::detail
