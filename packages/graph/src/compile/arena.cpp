#include "arena.hpp"

#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <vector>

namespace ostraka::detail::compiled {

std::int64_t place_in_arena(std::span<Lifetime> lifetimes) {
  constexpr std::int64_t alignment = 128;
  std::vector<Lifetime*> by_size, by_offset;
  for (Lifetime& lifetime : lifetimes) by_size.push_back(&lifetime);
  std::ranges::stable_sort(by_size, std::greater(), &Lifetime::bytes);
  std::int64_t size = 0;
  for (Lifetime* next : by_size) {
    next->offset = 0;
    for (const Lifetime* placed : by_offset) {
      if (placed->offset - next->offset >= next->bytes) break;
      if (placed->last < next->first || placed->first > next->last) continue;
      const std::int64_t end = saturating_add(placed->offset, placed->bytes);
      next->offset =
          std::max(next->offset, saturating_multiply(ceil_div(end, alignment), alignment));
    }
    by_offset.insert(std::ranges::upper_bound(by_offset, next->offset, {}, &Lifetime::offset),
                     next);
    size = std::max(size, saturating_add(next->offset, next->bytes));
  }
  return size;
}

}  // namespace ostraka::detail::compiled
