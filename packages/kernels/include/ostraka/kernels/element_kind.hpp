/// @file
/// `to_string` is local, and throws no error of Ostraka's.
#pragma once

#include <cstdint>
#include <string>

namespace ostraka {

/// The kinds of element that Ostraka can convert. Anything else is `opaque`, and only moved.
enum class ElementKind : std::uint8_t {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
  opaque
};

/// An element type known at run time.
struct ElementType {
  ElementKind kind = ElementKind::float64;  ///< What the elements are.
  std::int32_t bytes = 8;                   ///< The size of one.

  friend constexpr bool operator==(ElementType, ElementType) = default;
};

/// "f64", "c128", "i32", "u8", "bool", "bf16", "opaque[24]", ...
std::string to_string(ElementType type);

}  // namespace ostraka
