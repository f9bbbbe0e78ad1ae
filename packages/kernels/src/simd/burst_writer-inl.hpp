HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

template <bool Streaming>
HWY_INLINE void copy_burst(std::byte* to, const std::byte* from) {
  const hn::CappedTag<std::uint8_t, burst_bytes> d;
  for (std::size_t at = 0; at < burst_bytes; at += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from + at));
    auto* const place = reinterpret_cast<std::uint8_t*>(to + at);
    Streaming ? hn::Stream(bytes, d, place) : hn::StoreU(bytes, d, place);
  }
}

/// The source of a row that is already in the cache.
struct CachedRow {
  const std::byte* data;

  HWY_INLINE void prefetch(std::int64_t /*offset*/) const {}
  template <bool Streaming>
  HWY_INLINE void write(std::byte* to, std::int64_t offset) const {
    copy_burst<Streaming>(to, data + offset);
  }
};

/// A buffer for what is streamed. Among streaming stores, one access that spans two pages takes as
/// long as copying a kilobyte, so a rank's speed would depend on where its stack lies.
template <std::size_t Bytes>
struct alignas(Bytes) WithinPage : std::array<std::byte, Bytes> {};

/// Room in which the end of one row meets the start of the next.
using Joint = WithinPage<2 * burst_bytes>;

/// Writes rows past the cache, whole bursts only: a part of one would cost a read as well.
/// A row's last part waits for the next row, which may complete it.
class BurstWriter {
 public:
  /// The joint lives outside, so that the writer itself can stay in registers.
  HWY_INLINE explicit BurstWriter(Joint& joint) : seam_(joint.data() + burst_bytes) {}

  /// Writes a burst's length or more, from a source like `CachedRow`.
  template <class Row>
  HWY_INLINE void write(std::byte* to, std::int64_t bytes, const Row& row) {
    if (to != end_) flush();
    std::int64_t offset = bytes_to_burst(to);
    if (offset > 0) {
      row.prefetch(0);
      row.template write<false>(seam_, 0);
      if (held_ > 0) {
        copy_burst<true>(to - held_, seam_ - held_);
      } else {
        copy_short(to, seam_, offset);
      }
    }
    for (; offset + burst_bytes <= bytes; offset += burst_bytes) {
      row.prefetch(offset);
      row.template write<true>(to + offset, offset);
    }
    row.prefetch(bytes - 1);
    held_ = bytes - offset;
    end_ = to + bytes;
    if (held_ > 0) row.template write<false>(seam_ - burst_bytes, bytes - burst_bytes);
  }

  /// Writes any number of bytes from the cache.
  HWY_INLINE void write(std::byte* to, std::int64_t bytes, const std::byte* from) {
    if (bytes >= burst_bytes) return write(to, bytes, CachedRow{from});
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  HWY_INLINE void flush() {
    if (held_ > 0) copy_short(end_ - held_, seam_ - held_, held_);
    held_ = 0;
  }

 private:
  std::byte* seam_;
  std::byte* end_ = nullptr;
  std::int64_t held_ = 0;
};

/// Fetches the lines that a row fills only in part, ahead of the ordinary stores to them.
HWY_INLINE void prefetch_ragged_ends(const std::byte* row, std::int64_t bytes) {
  if (bytes_to_burst(row) != 0) simd::prefetch(row);
  if (bytes_to_burst(row + bytes) != 0) simd::prefetch(row + bytes);
}

/// Whether rows that lie `stride` apart have enough whole bursts to be worth streaming.
inline bool worth_streaming(const std::byte* first, std::int64_t bytes, std::int64_t stride) {
  const bool whole_bursts = bytes_to_burst(first) == 0 && (bytes | stride) % burst_bytes == 0;
  return whole_bursts || stride == bytes || bytes >= 4 * burst_bytes;
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
