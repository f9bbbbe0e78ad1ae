// Rows that are picked by index, and go to neighbouring places.

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

template <class CopyRow>
HWY_NOINLINE void gather_by(const Gather gather, CopyRow copy_row) {
  // Reading a batch and streaming the last overlap only if batches are this small.
  constexpr std::int64_t rows_ahead = 64, capacity = 512;
  const auto prefetch_row = [&](std::int64_t item) __attribute__((always_inline)) {
    const std::byte* const row = gather.from + gather.order[item] * gather.from_stride;
    simd::prefetch(row);
    simd::prefetch(row + gather.bytes - 1);  // Even a short one may span two cache lines.
  };
  for (std::int64_t item = 0; item < std::min(rows_ahead, gather.rows); ++item) prefetch_row(item);
  const auto pick = [&](std::byte* to, std::int64_t stride, std::int64_t first, std::int64_t last) {
    for (; first < last; ++first, to += stride) {
      prefetch_row(std::min(first + rows_ahead, gather.rows - 1));
      copy_row(to, gather.from + gather.order[first] * gather.from_stride);
    }
  };
  if (!has_streaming_stores || !gather.streaming || gather.to_stride != gather.bytes ||
      gather.bytes > capacity) {
    return pick(gather.to, gather.to_stride, 0, gather.rows);
  }
  WithinPage<capacity> buffer;
  Joint joint;
  BurstWriter writer(joint);
  const std::int64_t batch = capacity / gather.bytes;
  for (std::int64_t first = 0; first < gather.rows; first += batch) {
    const std::int64_t count = std::min(batch, gather.rows - first);
    pick(buffer.data(), gather.bytes, first, first + count);
    writer.write(gather.to + first * gather.bytes, count * gather.bytes,
                 static_cast<const std::byte*>(buffer.data()));
  }
  writer.flush();
}

static void gather_rows(const Gather& gather) {
  with_copier(gather.bytes, [&](auto copy_row) { gather_by(gather, copy_row); });
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
