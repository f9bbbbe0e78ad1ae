#include <charconv>

#include "formats/headers.hpp"

namespace ostraka::detail {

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
