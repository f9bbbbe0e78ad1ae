// For keys of which most are equal, as the owners of particles are.
#pragma once

#include <cstdint>
#include <span>

#include "dispatch.hpp"

namespace ostraka::detail::simd {

struct KeyCounts {
  std::int64_t below = 0, equal = 0;
};

extern Dispatched<KeyCounts(std::span<const std::int32_t> keys, std::int32_t usual)> count_keys;

/// Lists in order the numbers of the keys that are `usual`, and of the others. Each list must be
/// exactly long enough.
extern Dispatched<void(std::span<const std::int32_t> keys, std::int32_t usual,
                       std::span<std::int32_t> of_usual, std::span<std::int32_t> of_others)>
    split_by_key;

}  // namespace ostraka::detail::simd
