#pragma once

#include <cstdint>

namespace ostraka {

/// `count` blocks of `length` consecutive indices; block k begins at `start + k * stride`.
/// A run of one block has `stride == length`.
struct Run {
  std::int64_t start = 0;   ///< The first index.
  std::int64_t length = 0;  ///< The indices in a block.
  std::int64_t stride = 0;  ///< From one block's start to the next one's.
  std::int64_t count = 1;   ///< The number of blocks.

  friend bool operator==(const Run&, const Run&) = default;
};

}  // namespace ostraka
