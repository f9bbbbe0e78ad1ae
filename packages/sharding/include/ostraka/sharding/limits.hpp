#pragma once

#include <cstdint>

namespace ostraka {

inline constexpr int max_dims = 8;         ///< Of a tensor.
inline constexpr int max_axes = 8;         ///< Of a mesh.
inline constexpr int max_ranks = 1 << 24;  ///< Of a mesh.
/// Of a global tensor.
inline constexpr std::int64_t max_tensor_bytes = std::int64_t{1} << 62;
/// The most runs into which nested cuts may break a dim of one piece.
inline constexpr std::int64_t max_runs = 1 << 20;
inline constexpr std::int64_t max_notation_bytes = 1 << 20;  ///< Of one text in notation.

}  // namespace ostraka
