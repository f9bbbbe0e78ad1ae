#pragma once

#include <Kokkos_Macros.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace ostraka::detail {

/// The widest load or store of one thread.
struct alignas(16) WideWord {
  std::uint64_t low;
  std::uint64_t high;
};

/// The type that moves 1, 2, 4, 8 or 16 aligned bytes in one access.
template <std::size_t Bytes>
using Word =
    std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Bytes == 4, std::uint32_t,
                                          std::conditional_t<Bytes == 8, std::uint64_t, WideWord>>>;

template <class W>
KOKKOS_FORCEINLINE_FUNCTION bool is_aligned(const std::byte* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(W) == 0;
}

// A device copies byte by byte unless it knows the alignment, so these two look first.

template <class W>
KOKKOS_FORCEINLINE_FUNCTION W load_word(const std::byte* from) {
  if (is_aligned<W>(from)) return *reinterpret_cast<const W*>(from);
  W word;
  memcpy(&word, from, sizeof(W));
  return word;
}

template <class W>
KOKKOS_FORCEINLINE_FUNCTION void store_word(std::byte* to, W word) {
  if (is_aligned<W>(to)) {
    *reinterpret_cast<W*>(to) = word;
  } else {
    memcpy(to, &word, sizeof(W));
  }
}

}  // namespace ostraka::detail
