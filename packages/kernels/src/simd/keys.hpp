// For keys of which most are equal, as the owners of particles are.
#pragma once

#include <cstdint>
#include <span>

namespace ostraka::detail::simd {

struct KeyCounts {
  std::int64_t below = 0, equal = 0;
};

KeyCounts count_keys(std::span<const std::int32_t> keys, std::int32_t usual);

/// Lists in order the numbers of the keys that are `usual`, and of the others. Each list must be
/// exactly long enough.
void split_by_key(std::span<const std::int32_t> keys, std::int32_t usual,
                  std::span<std::int32_t> equal, std::span<std::int32_t> others);

}  // namespace ostraka::detail::simd
