HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

// Planes are taken by value: stores through byte pointers could change one held by reference.
template <class CopyItem>
HWY_INLINE void visit_items(Plane plane, CopyItem copy_item) {
  for (std::int64_t o = 0; o < plane.outer.extent; ++o) {
    std::byte* to = plane.to + o * plane.outer.to;
    const std::byte* from = plane.from + o * plane.outer.from;
    // A loop of one item runs at half speed if its code happens to span two cache lines.
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < plane.inner.extent; ++i) {
      copy_item(to + i * plane.inner.to, from + i * plane.inner.from);
    }
  }
}

/// Hardware does not prefetch items that are many lines apart, as on the face of a cube.
template <class CopyItem>
HWY_INLINE void for_each_item(const Plane& plane, CopyItem copy_item) {
  constexpr std::int64_t ahead = 48;
  const PlaneLoop& along = plane.inner.extent < ahead ? plane.outer : plane.inner;
  if (along.extent < ahead ||
      std::max(std::abs(along.to), std::abs(along.from)) < 4 * burst_bytes) {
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

template <std::int64_t Half>
HWY_NOINLINE void copy_items_by(const Plane& plane, BothEnds<Half> copier) {
  if (plane.bytes > Half) return for_each_item(plane, copier);
  if (plane.inner.from == 0 && plane.inner.to == Half) return repeat_items<Half>(plane);
  for_each_item(plane, [](std::byte* to, const std::byte* from) { std::memcpy(to, from, Half); });
}

/// Copies a plane whose items are a burst long at most, with ordinary stores.
static HWY_NOINLINE void copy_short_items(const Plane& plane) {
  with_short_copier(plane.bytes, [&](auto copier) { copy_items_by(plane, copier); });
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
