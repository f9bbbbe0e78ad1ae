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
    if (Half > 0 && bytes > Half) std::memcpy(to + bytes - Half, from + bytes - Half, Half);
  }

  std::int64_t bytes;
};

/// Calls `use` with the `BothEnds` for one byte to `2 * Half`, so that its loop has less to decide.
template <std::int64_t Half = burst_bytes / 2, class Use>
[[gnu::always_inline]] inline void with_short_copier(std::int64_t bytes, const Use& use) {
  if (Half == 1 || bytes >= Half) return use(BothEnds<Half>{bytes});
  if constexpr (Half > 1) with_short_copier<Half / 2>(bytes, use);
}

template <class Use>
[[gnu::always_inline]] inline void with_copier(std::int64_t bytes, const Use& use) {
  bytes > burst_bytes ? use(BothEnds<0>{bytes}) : with_short_copier(bytes, use);
}

template <std::int64_t Half = burst_bytes / 2>
[[gnu::always_inline]] inline void copy_short(std::byte* to, const std::byte* from,
                                              std::int64_t bytes) {
  with_short_copier<Half>(
      bytes, [=](auto copy) __attribute__((always_inline)) { copy(to, from); });
}

}  // namespace ostraka::detail::simd
