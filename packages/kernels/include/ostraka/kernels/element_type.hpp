#pragma once

#include <Kokkos_Complex.hpp>
#include <complex>
#include <cstdint>
#include <ostraka/kernels/element_kind.hpp>
#include <ostraka/kernels/float16.hpp>
#include <type_traits>

namespace ostraka {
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

/// The run-time form of a C++ type. One that Ostraka cannot convert is `opaque`.
template <class T>
inline constexpr ElementType element_type_of{detail::element_kind<std::remove_cv_t<T>>(),
                                             static_cast<std::int32_t>(sizeof(T))};

}  // namespace ostraka
