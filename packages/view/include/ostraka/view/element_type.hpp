#pragma once

#include <Kokkos_Complex.hpp>
#include <complex>
#include <cstdint>
#include <ostraka/view/float16.hpp>
#include <string>
#include <type_traits>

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
  ElementKind kind = ElementKind::float64;
  std::int32_t bytes = 8;

  friend constexpr bool operator==(ElementType, ElementType) = default;
};

/// "f64", "c128", "i32", "u8", "bool", "bf16", "opaque[24]", ...
std::string to_string(ElementType type);

namespace detail {

template <class T>
constexpr ElementKind element_kind() {
  using Kind = ElementKind;
  if constexpr (std::is_same_v<T, bool>) {
    return Kind::boolean;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    constexpr bool is_signed = std::is_signed_v<T>;
    if (sizeof(T) == 1) return is_signed ? Kind::int8 : Kind::uint8;
    if (sizeof(T) == 2) return is_signed ? Kind::int16 : Kind::uint16;
    if (sizeof(T) == 4) return is_signed ? Kind::int32 : Kind::uint32;
    return is_signed ? Kind::int64 : Kind::uint64;
  } else {
    if (std::is_same_v<T, float16>) return Kind::float16;
    if (std::is_same_v<T, bfloat16>) return Kind::bfloat16;
    if (std::is_same_v<T, float>) return Kind::float32;
    if (std::is_same_v<T, double>) return Kind::float64;
    if (std::is_same_v<T, Kokkos::complex<float>> || std::is_same_v<T, std::complex<float>>) {
      return Kind::complex64;
    }
    if (std::is_same_v<T, Kokkos::complex<double>> || std::is_same_v<T, std::complex<double>>) {
      return Kind::complex128;
    }
    return Kind::opaque;
  }
}

}  // namespace detail

template <class T>
inline constexpr ElementType element_type_of{detail::element_kind<std::remove_cv_t<T>>(),
                                             static_cast<std::int32_t>(sizeof(T))};

}  // namespace ostraka
