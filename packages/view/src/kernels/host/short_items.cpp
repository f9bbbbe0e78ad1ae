#include "short_items.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace ostraka::detail {
namespace {

// Planes are taken by value: stores through byte pointers could change one held by reference.
template <class CopyItem>
OSTRAKA_INLINE void visit_items(Plane plane, CopyItem copy_item) {
  for (std::int64_t o = 0; o < plane.outer.extent; ++o) {
    std::byte* to = plane.to + o * plane.outer.to;
    const std::byte* from = plane.from + o * plane.outer.from;
    for (std::int64_t i = 0; i < plane.inner.extent; ++i) {
      copy_item(to + i * plane.inner.to, from + i * plane.inner.from);
    }
  }
}

/// Hardware does not prefetch items that are many lines apart, as on the face of a cube.
template <class CopyItem>
OSTRAKA_INLINE void for_each_item(const Plane& plane, CopyItem copy_item) {
  constexpr std::int64_t ahead = 48;
  const Axis& along = plane.inner.extent < ahead ? plane.outer : plane.inner;
  if (along.extent < ahead || std::max(std::abs(along.to), std::abs(along.from)) < 4 * line_bytes) {
    return visit_items(plane, copy_item);
  }
  visit_items(plane, [=, next_to = ahead * along.to, next_from = ahead * along.from](
                         std::byte* to, const std::byte* from) {
    __builtin_prefetch(to + next_to, 1);
    __builtin_prefetch(from + next_from);
    copy_item(to, from);
  });
}

template <std::int64_t Bytes>
void repeat_items(Plane plane) {
  for (std::int64_t o = 0; o < plane.outer.extent; ++o) {
    std::array<std::byte, Bytes> item;
    std::memcpy(item.data(), plane.from + o * plane.outer.from, Bytes);
    std::byte* to = plane.to + o * plane.outer.to;
    for (std::int64_t i = 0; i < plane.inner.extent; ++i) {
      std::memcpy(to + i * Bytes, item.data(), Bytes);
    }
  }
}

template <std::int64_t Bytes>
void copy_exactly(const Plane& plane) {
  if (plane.inner.from == 0 && plane.inner.to == Bytes) return repeat_items<Bytes>(plane);
  for_each_item(plane, [](std::byte* to, const std::byte* from) { std::memcpy(to, from, Bytes); });
}

template <std::int64_t Half>
void copy_in_halves(const Plane& plane) {
  for_each_item(plane, [bytes = plane.bytes](std::byte* to, const std::byte* from) {
    copy_both_ends<Half>(to, from, bytes);
  });
}

}  // namespace

void copy_short_items(const Plane& plane) {
  const std::int64_t bytes = plane.bytes;
  if (bytes > 32) return copy_in_halves<32>(plane);
  if (bytes > 16) return copy_in_halves<16>(plane);
  if (bytes == 16) return copy_exactly<16>(plane);
  if (bytes > 8) return copy_in_halves<8>(plane);
  if (bytes == 8) return copy_exactly<8>(plane);
  if (bytes > 4) return copy_in_halves<4>(plane);
  if (bytes == 4) return copy_exactly<4>(plane);
  if (bytes == 3) return copy_in_halves<2>(plane);
  if (bytes == 2) return copy_exactly<2>(plane);
  copy_exactly<1>(plane);
}

}  // namespace ostraka::detail
