#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ostraka::detail::compiled {

/// Memory that is in use from one step to another, both included.
struct Lifetime {
  std::int64_t bytes = 0;
  std::size_t first = 0, last = 0;
  std::int64_t offset = 0;
};

/// Gives each an offset in one block of memory, the largest first, and returns the size of that.
std::int64_t place_in_arena(std::span<Lifetime> lifetimes);

}  // namespace ostraka::detail::compiled
