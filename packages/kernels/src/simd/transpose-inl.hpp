// Copies in which the source is faster along the plane's outer loop. `Bytes` is the items' size, or
// 0 if they have to be moved one by one.

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

/// Vectors are interleaved in blocks of 16 bytes, so each such block holds a square of a tile.
constexpr std::int64_t squares_in_tile = HWY_MAX_BYTES >= 32 && !HWY_HAVE_SCALABLE ? 2 : 1;

template <int Number, class V, class... Rest>
HWY_INLINE V nth([[maybe_unused]] V first, [[maybe_unused]] Rest... rest) {
  if constexpr (Number == 0) {
    return first;
  } else {
    return nth<Number - 1>(rest...);
  }
}

/// log2(edge) perfect shuffles transpose a square.
template <int Round, class D, int... R, class... V>
HWY_INLINE void shuffle_and_store(D d, std::byte* to, std::int64_t stride,
                                  std::integer_sequence<int, R...> numbers, V... rows) {
  constexpr int edge = sizeof...(R);
  if constexpr (Round == edge) {
    const hn::Repartition<std::uint8_t, D> bytes;
    (hn::StoreU(hn::BitCast(bytes, rows), bytes, reinterpret_cast<std::uint8_t*>(to + R * stride)),
     ...);
  } else {
    shuffle_and_store<2 * Round>(
        d, to, stride, numbers,
        (R % 2 == 0
             ? hn::InterleaveLower(d, nth<R / 2>(rows...), nth<(R + edge) / 2>(rows...))
             : hn::InterleaveUpper(d, nth<R / 2>(rows...), nth<(R + edge) / 2>(rows...)))...);
  }
}

template <class D>
HWY_INLINE auto load_squares(D d, const std::byte* from, std::int64_t square_stride) {
  const hn::Repartition<std::uint8_t, D> bytes;
  const auto* first = reinterpret_cast<const std::uint8_t*>(from);
  if constexpr (squares_in_tile == 1) {
    return hn::BitCast(d, hn::LoadU(bytes, first));
  } else {
    const hn::Half<decltype(bytes)> half;
    return hn::BitCast(
        d, hn::Combine(bytes, hn::LoadU(half, first + square_stride), hn::LoadU(half, first)));
  }
}

/// Turns source rows of 16 bytes into 16 / Bytes result rows of a vector each.
template <std::int64_t Bytes, int... R>
HWY_INLINE void transpose_tile(std::byte* to, std::int64_t to_stride, const std::byte* from,
                               std::int64_t from_stride, std::integer_sequence<int, R...> rows) {
  using Lane = hwy::UnsignedFromSize<std::min<std::int64_t>(Bytes, 8)>;
  const hn::CappedTag<Lane, 16 * squares_in_tile / sizeof(Lane)> d;
  shuffle_and_store<1>(d, to, to_stride, rows,
                       load_squares(d, from + R * from_stride, 16 / Bytes * from_stride)...);
}

HWY_INLINE void transpose_one_by_one(Plane strip, BlockPrefetch& prefetch) {
  prefetch.fetch(strip.inner.extent * strip.outer.extent * strip.bytes / burst_bytes);
  // Along the source's rows each line is read once, but a very short loop costs more than that.
  if (strip.outer.extent >= std::min<std::int64_t>(strip.inner.extent, 5)) {
    std::swap(strip.inner, strip.outer);
  }
  if (strip.bytes > burst_bytes) return copy_small_plane(strip);
  copy_short_items(strip);
}

/// The last tile each way overlaps the one before it, so there are no ragged edges.
template <std::int64_t Bytes>
HWY_INLINE void transpose_tiles(const Plane strip, std::int64_t width, BlockPrefetch& prefetch) {
  constexpr std::int64_t tile_run = 16 * squares_in_tile / Bytes;
  constexpr std::int64_t tile_width = 16 / Bytes;
  for (std::int64_t i = 0; i < strip.inner.extent; i += tile_run) {
    const std::int64_t inner = std::min(i, strip.inner.extent - tile_run);
    std::byte* to = strip.to + inner * Bytes;
    const std::byte* from = strip.from + inner * strip.inner.from;
    prefetch.fetch((width + 3) / 4);
    for (std::int64_t o = 0; o < width; o += tile_width) {
      const std::int64_t outer = std::min(o, width - tile_width);
      transpose_tile<Bytes>(to + outer * strip.outer.to, strip.outer.to, from + outer * Bytes,
                            strip.inner.from, std::make_integer_sequence<int, tile_width>());
    }
  }
}

template <std::int64_t Bytes>
HWY_INLINE void transpose_strip(const Plane strip, BlockPrefetch& prefetch) {
  if constexpr (Bytes != 0) {
    const std::int64_t width = strip.outer.extent;
    if (strip.inner.extent >= 16 * squares_in_tile / Bytes && width >= 16 / Bytes) {
      // Nearly all strips are a burst wide, and a constant lets the compiler unroll them.
      constexpr std::int64_t usual = burst_bytes / Bytes;
      if (Bytes >= 4 && width == usual) return transpose_tiles<Bytes>(strip, usual, prefetch);
      return transpose_tiles<Bytes>(strip, width, prefetch);
    }
  }
  transpose_one_by_one(strip, prefetch);
}

/// Transposes a strip into a buffer and streams its rows from there. Each row's cuts at `inner` and
/// at `inner + run` move on to the next burst, so that only the plane's own edges split bursts.
template <std::int64_t Bytes>
HWY_INLINE void stream_strip(const Plane& plane, std::int64_t inner, std::int64_t outer,
                             const BlockShape& shape, BurstWriter& writer,
                             BlockPrefetch& prefetch) {
  const std::int64_t bytes = Bytes != 0 ? Bytes : plane.bytes;
  const bool aligned =
      bytes_to_burst(plane.to) == 0 && (plane.outer.to | shape.run * bytes) % burst_bytes == 0;
  const std::int64_t overlap = aligned ? 0 : (burst_bytes + bytes - 1) / bytes;
  const Plane strip = sub_plane(plane, inner, outer, shape.run + overlap, shape.strip);
  const std::int64_t pitch = strip.inner.extent * bytes;
  const bool first = inner == 0;
  const bool last = inner + strip.inner.extent == plane.inner.extent;

  alignas(burst_bytes) std::array<std::byte, 2 * strip_bytes> storage;
  const std::byte* buffer = storage.data();
  Plane buffered = strip;
  buffered.to = storage.data();
  buffered.outer.to = pitch;
  transpose_strip<Bytes>(buffered, prefetch);

  if (first && last && strip.outer.to == pitch) {
    return writer.write(strip.to, strip.outer.extent * pitch, buffer);
  }
  for (std::int64_t o = 0; o < strip.outer.extent; ++o) {
    std::byte* row = strip.to + o * strip.outer.to;
    const std::int64_t cut = shape.run * bytes;
    const std::int64_t begin = first ? 0 : bytes_to_burst(row);
    const std::int64_t end = std::min(pitch, cut + bytes_to_burst(row + cut));
    if (!aligned || last)
      prefetch_ragged_ends(row + shape.strip * strip.outer.to + begin, end - begin);
    prefetch.fetch((pitch + 2 * burst_bytes - 1) / (2 * burst_bytes));
    writer.write(row + begin, end - begin, buffer + o * pitch + begin);
  }
}

template <std::int64_t Bytes, bool Streaming>
HWY_INLINE void transpose_blocks(const Plane plane) {
  const std::int64_t bytes = Bytes != 0 ? Bytes : plane.bytes;
  BlockPrefetch prefetch;
  if (!Streaming && plane.inner.extent * plane.outer.extent * bytes <= strip_bytes / 2) {
    return transpose_strip<Bytes>(plane, prefetch);
  }
  const BlockShape shape = choose_block_shape(plane, bytes);
  const bool dense_rows = plane.outer.from == bytes;
  if (dense_rows) BlockPrefetch(sub_plane(plane, 0, 0, shape.run, shape.width)).finish();
  Joint joint;
  BurstWriter writer(joint);
  for (std::int64_t inner = 0; inner < plane.inner.extent; inner += shape.run) {
    for (std::int64_t block = 0; block < plane.outer.extent; block += shape.width) {
      const std::int64_t end = std::min(block + shape.width, plane.outer.extent);
      if (dense_rows) {
        const bool wraps = end == plane.outer.extent;
        prefetch = BlockPrefetch(sub_plane(plane, wraps ? inner + shape.run : inner,
                                           wraps ? 0 : end, shape.run, shape.width));
      }
      for (std::int64_t outer = block; outer < end; outer += shape.strip) {
        if constexpr (Streaming) {
          stream_strip<Bytes>(plane, inner, outer, shape, writer, prefetch);
        } else {
          const Plane strip = sub_plane(plane, inner, outer, shape.run, shape.strip);
          transpose_strip<Bytes>(strip, prefetch);
          prefetch.fetch(shape.run * shape.strip * bytes / (2 * burst_bytes));
        }
      }
      prefetch.finish();
    }
  }
  writer.flush();
}

template <bool Streaming, std::int64_t Bytes = 16>
HWY_NOINLINE void transpose_plane(const Plane& plane) {
  const bool has_dense_rows = plane.inner.to == plane.bytes;
  if (Streaming && !(has_dense_rows &&
                     worth_streaming(plane.to, plane.inner.extent * plane.bytes, plane.outer.to))) {
    return transpose_plane<false>(plane);
  }
  if (Bytes == 0 || (plane.bytes == Bytes && has_dense_rows && plane.outer.from == Bytes)) {
    return transpose_blocks<Bytes, Streaming>(plane);
  }
  if constexpr (Bytes > 0) transpose_plane<Streaming, Bytes / 2>(plane);
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
