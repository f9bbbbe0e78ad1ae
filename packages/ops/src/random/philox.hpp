// Philox4x32-10, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).
#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>

namespace ostraka::detail::draws {

struct Words {
  std::uint32_t a;
  std::uint32_t b;
  std::uint32_t c;
  std::uint32_t d;
};

/// The key's first word is its low half.
template <int Rounds = 10>
KOKKOS_FORCEINLINE_FUNCTION Words philox(Words counter, std::uint64_t key) {
  if constexpr (Rounds > 1) counter = philox<Rounds - 1>(counter, key);
  constexpr std::uint32_t bumps = Rounds - 1;
  const std::uint32_t key0 = static_cast<std::uint32_t>(key) + bumps * 0x9e3779b9U;
  const std::uint32_t key1 = static_cast<std::uint32_t>(key >> 32U) + bumps * 0xbb67ae85U;
  const std::uint64_t first = std::uint64_t{counter.a} * 0xd2511f53U;
  const std::uint64_t second = std::uint64_t{counter.c} * 0xcd9e8d57U;
  return {static_cast<std::uint32_t>(second >> 32U) ^ counter.b ^ key0,
          static_cast<std::uint32_t>(second),
          static_cast<std::uint32_t>(first >> 32U) ^ counter.d ^ key1,
          static_cast<std::uint32_t>(first)};
}

}  // namespace ostraka::detail::draws
