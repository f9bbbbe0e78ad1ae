#pragma once

#include <cstdint>

namespace ostraka::detail {

/// Random numbers as a function of their positions: `offset + scale * x`, for an x that is uniform
/// in [0, 1) or standard normal.
struct Draw {
  std::uint64_t seed;
  bool normal;
  double offset;
  double scale;
  double second_offset = offset;  ///< Of every other normal number: the imaginary parts.
  /// A uniform range's first and last values in the elements' type, which rounding might step over.
  double least = 0;
  double most = 0;
};

/// Keeps an element where the uniform `float` at its position is at least `share`.
struct Dropout {
  std::uint64_t seed;
  double share;
  double scale;  ///< Of those that are kept.
};

}  // namespace ostraka::detail
