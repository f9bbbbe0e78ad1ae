#pragma once

#include <cstdint>

namespace ostraka {

inline constexpr int max_dims = 8;
inline constexpr int max_axes = 8;
inline constexpr int max_ranks = 1 << 24;
inline constexpr std::int64_t max_tensor_bytes = std::int64_t{1} << 62;
inline constexpr std::int64_t max_runs = 1 << 20;
inline constexpr std::int64_t max_notation_bytes = 1 << 20;

}  // namespace ostraka
