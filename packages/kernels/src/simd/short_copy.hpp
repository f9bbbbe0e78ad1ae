// Copies of a few bytes, whose number is known only at run time, without a call.
#pragma once

#include <cstring>

#include "copy.hpp"

namespace ostraka::detail::simd {

/// Copies from `Half` to `2 * Half` bytes as two moves that may overlap. With 0, any number.
template <std::int64_t Half>
struct BothEnds {
  [[gnu::always_inline]] void operator()(std::byte* to, const std::byte* from) const {
    std::memcpy(to, from, Half > 0 ? Half : bytes);
    if (Half > 0) std::memcpy(to + bytes - Half, from + bytes - Half, Half);
  }

  std::int64_t bytes;
};

/// Calls `use` with the `BothEnds` for one byte or more, so that its loop has nothing to decide.
template <std::int64_t Half = burst_bytes / 2, class Use>
[[gnu::always_inline]] inline void with_copier(std::int64_t bytes, const Use& use) {
  if (Half == burst_bytes / 2 && bytes > burst_bytes) return use(BothEnds<0>{bytes});
  if constexpr (Half > 1) {
    if (bytes < Half) return with_copier<Half / 2>(bytes, use);
  }
  use(BothEnds<Half>{bytes});
}

/// Copies from one byte to `2 * Half`.
template <std::int64_t Half = burst_bytes / 2>
[[gnu::always_inline]] inline void copy_short(std::byte* to, const std::byte* from,
                                              std::int64_t bytes) {
  if (Half == 1 || bytes >= Half) return BothEnds<Half>{bytes}(to, from);
  if constexpr (Half > 1) copy_short<Half / 2>(to, from, bytes);
}

}  // namespace ostraka::detail::simd
