// Copies in which both sides run the same way.

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

/// Smaller planes are over before a prefetch could help.
constexpr std::int64_t least_prefetched_bytes = 8192;

struct CopiedRows : RowReader {
  template <bool Streaming>
  HWY_INLINE void write(std::byte* to, std::int64_t offset) const {
    copy_burst<Streaming>(to, at(offset));
  }
};

/// Writes the plane's result with ordinary stores. Rows are a burst long or more.
template <class Rows>
HWY_INLINE void store_rows(const Plane plane, Rows rows) {
  const std::int64_t last = plane.bytes - burst_bytes;
  for (std::int64_t o = 0; o < plane.outer.extent; ++o) {
    for (std::int64_t i = 0; i < plane.inner.extent; ++i, rows.next()) {
      std::byte* to = plane.to + o * plane.outer.to + i * plane.inner.to;
      std::int64_t offset = bytes_to_burst(to);
      if (offset > 0) {
        rows.prefetch(0);
        rows.template write<false>(to, 0);
      }
      for (; offset < last; offset += burst_bytes) {
        rows.prefetch(offset);
        rows.template write<false>(to + offset, offset);
      }
      rows.prefetch(last);
      rows.template write<false>(to + last, last);
    }
  }
}

/// The same past the cache, if the rows have enough whole bursts.
template <class Rows>
HWY_INLINE void stream_rows(const Plane plane, Rows rows) {
  if (!worth_streaming(plane.to, plane.bytes, plane.inner.to)) return store_rows(plane, rows);
  const bool apart = plane.inner.extent > 1 && plane.inner.to != plane.bytes;
  const std::int64_t rows_ahead = plane.bytes < RowReader::distance ? 4 : 1;
  Joint joint;
  BurstWriter writer(joint);
  for (std::int64_t o = 0; o < plane.outer.extent; ++o) {
    for (std::int64_t i = 0; i < plane.inner.extent; ++i, rows.next()) {
      std::byte* to = plane.to + o * plane.outer.to + i * plane.inner.to;
      if (apart) prefetch_ragged_ends(to + rows_ahead * plane.inner.to, plane.bytes);
      writer.write(to, plane.bytes, rows);
    }
  }
  writer.flush();
}

/// Streams items shorter than a burst, which continue each other in the result, through a buffer.
/// With `whole_rows` the result's rows are short too, and continue each other.
HWY_INLINE void stream_short_items(const Plane plane, bool whole_rows) {
  constexpr std::int64_t capacity = 4096, run_bytes = 1024;
  WithinPage<capacity> buffer;
  Joint joint;
  BurstWriter writer(joint);
  const std::int64_t run = run_bytes / plane.bytes,
                     rows = whole_rows ? capacity / plane.outer.to : 1;
  const std::int64_t step = whole_rows ? 0 : plane.inner.from;
  const std::int64_t items_in_burst = burst_bytes / std::clamp<std::int64_t>(step, 1, burst_bytes);
  for (std::int64_t o = 0; o < plane.outer.extent; o += rows) {
    for (std::int64_t i = 0; i < plane.inner.extent; i += run) {
      Plane part = sub_plane(plane, i, o, run, rows);
      for (std::int64_t k = 0; k < part.inner.extent && step > 0; k += items_in_burst)
        simd::prefetch(part.from + (run + k) * step);
      std::byte* const to = std::exchange(part.to, buffer.data());
      copy_short_items(part);
      writer.write(to, part.outer.extent * part.inner.extent * plane.bytes,
                   static_cast<const std::byte*>(buffer.data()));
    }
  }
  writer.flush();
}

HWY_INLINE void copy_small_plane(const Plane plane) {
  const std::int64_t last = plane.bytes - burst_bytes;
  for (std::int64_t o = 0; o < plane.outer.extent; ++o) {
    for (std::int64_t i = 0; i < plane.inner.extent; ++i) {
      std::byte* to = plane.to + o * plane.outer.to + i * plane.inner.to;
      const std::byte* from = plane.from + o * plane.outer.from + i * plane.inner.from;
      for (std::int64_t offset = 0; offset < last; offset += burst_bytes) {
        copy_burst<false>(to + offset, from + offset);
      }
      copy_burst<false>(to + last, from + last);
    }
  }
}

static HWY_NOINLINE void copy_plane(const Plane& plane) {
  if (plane.bytes < burst_bytes) return copy_short_items(plane);
  if (plane.bytes * plane.inner.extent * plane.outer.extent < least_prefetched_bytes) {
    return copy_small_plane(plane);
  }
  store_rows(plane, CopiedRows{RowReader(plane)});
}

static HWY_NOINLINE void stream_plane(const Plane& plane) {
  if (plane.bytes >= burst_bytes) return stream_rows(plane, CopiedRows{RowReader(plane)});
  const std::int64_t row = plane.bytes * plane.inner.extent;
  const bool whole_rows = plane.outer.to == row && row <= burst_bytes;
  if (plane.inner.to == plane.bytes &&
      worth_streaming(plane.to, row * (whole_rows ? plane.outer.extent : 1), /*stride=*/0)) {
    return stream_short_items(plane, whole_rows);
  }
  copy_short_items(plane);
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
