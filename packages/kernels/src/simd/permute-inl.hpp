// Short rows and small strides, as in an array of structs. Each vector of the dense result is
// blended from a few loads, with their lanes permuted.

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

constexpr int most_windows = 8;

/// Rows of `length` elements. Strides count elements.
struct ShortRows {
  std::int64_t length, lane_stride, rows, row_stride;
};

/// A group is as many rows as a vector has lanes, so it fills `length` vectors. This writes the one
/// with the given offsets in each group. A lane takes the last window that starts at or before it.
template <class T, int Windows>
void blend_windows(T* to, const T* from, const ShortRows shape, const T* offsets,
                   const std::int64_t* given_starts) {
  const hn::ScalableTag<T> d;
  const auto lanes = std::int64_t(hn::Lanes(d));
  T indices[Windows][Simd<T>::most_lanes];
  std::int64_t starts[Windows];
  for (int w = 0; w < Windows; ++w) {
    starts[w] = given_starts[w];
    hn::StoreU(hn::Sub(hn::LoadU(d, offsets), hn::Set(d, T(starts[w]))), d, indices[w]);
  }
  // The last group overlaps the one before it.
  for (std::int64_t next = 0; next < shape.rows; next += lanes) {
    const std::int64_t row = std::min(next, shape.rows - lanes);
    auto blended = hn::Zero(d);
    for (int w = 0; w < Windows; ++w) {
      const auto index = hn::LoadU(d, indices[w]);
      const auto lookup = hn::IndicesFromVec(d, hn::And(index, hn::Set(d, T(lanes - 1))));
      const T* const window = from + row * shape.row_stride + starts[w];
      prefetch(window + shape.rows * shape.row_stride);  // The next plane follows, as a rule.
      const auto taken = hn::TableLookupLanes(hn::LoadU(d, window), lookup);
      blended = w == 0 ? taken : hn::IfThenElse(hn::Gt(index, hn::Set(d, -1)), taken, blended);
    }
    hn::StoreU(blended, d, to + row * shape.length);
  }
}

template <class T, int... Windows>
bool permute_rows(std::byte* to, const std::byte* from, const ShortRows shape,
                  std::integer_sequence<int, Windows...> /*counts*/) {
  static constexpr std::array kernels{&blend_windows<T, Windows + 1>...};
  const std::int64_t lanes = Simd<T>::lanes(), row_span = (shape.length - 1) * shape.lane_stride;
  // Either the rows follow each other, or each column is contiguous and has its own window.
  const bool by_columns = shape.row_stride == 1 && shape.lane_stride >= lanes;
  const bool is_close =
      by_columns
          ? row_span < (1 << 30)
          : shape.lane_stride >= 0 && row_span < shape.row_stride &&
                shape.row_stride <= std::min<std::int64_t>(lanes, most_windows) * shape.length;
  if (!is_close || shape.length > most_windows || shape.rows < 2 * lanes) return false;

  const std::int64_t last_start = (lanes - 1) * shape.row_stride + row_span + 1 - lanes;
  T offsets[most_windows][Simd<T>::most_lanes];
  for (std::int64_t v = 0, row = 0, column = 0; v < shape.length; ++v) {
    for (int lane = 0; lane < lanes; ++lane) {
      offsets[v][lane] = T(row * shape.row_stride + column * shape.lane_stride);
      if (++column == shape.length) column = 0, ++row;
    }
    if (!by_columns && offsets[v][lanes - 1] - offsets[v][0] >= most_windows * lanes) return false;
  }
  for (std::int64_t v = 0; v < shape.length; ++v) {
    const std::int64_t windows =
        by_columns ? shape.length : (offsets[v][lanes - 1] - offsets[v][0]) / lanes + 1;
    std::int64_t starts[most_windows];
    for (int w = 0; w < windows; ++w) {
      starts[w] =
          by_columns ? w * shape.lane_stride : std::min(offsets[v][0] + w * lanes, last_start);
    }
    kernels[windows - 1](reinterpret_cast<T*>(to) + v * lanes, reinterpret_cast<const T*>(from),
                         shape, offsets[v], starts);
  }
  return true;
}

/// A vector of every `Step`-th element. It reads up to the one that would follow them.
template <int Step, class D, class T>
HWY_INLINE auto load_every(D d, const T* from) {
  if constexpr (Step == 1) {
    return hn::LoadU(d, from);
  } else {
    if (Step == 2) prefetch_ahead(from);
    return hn::ConcatEven(d, load_every<Step / 2>(d, from + Step / 2 * hn::Lanes(d)),
                          load_every<Step / 2>(d, from));
  }
}

/// Halving takes fewer permutations than windows do, and no tables.
template <class T, int Step>
void take_every(const Plane plane) {
  const hn::ScalableTag<T> d;
  const std::int64_t lanes = hn::Lanes(d), count = plane.inner.extent;
  for (std::int64_t o = 0; o < plane.outer.extent; ++o) {
    T* const to = reinterpret_cast<T*>(plane.to + o * plane.outer.to);
    const T* const from = reinterpret_cast<const T*>(plane.from + o * plane.outer.from);
    std::int64_t i = 0;
    for (; i + lanes < count; i += lanes)
      hn::StoreU(load_every<Step>(d, from + i * Step), d, to + i);
    for (; i < count; ++i) std::memcpy(to + i, from + i * Step, sizeof(T));
  }
}

template <class T>
bool permute_plane(const Plane& plane) {
  constexpr auto counts = std::make_integer_sequence<int, most_windows>();
  constexpr std::int64_t bytes = sizeof(T);
  const PlaneLoop inner = plane.inner, outer = plane.outer;
  if (inner.to != bytes || (inner.from | outer.from) % bytes != 0) return false;
  if (inner.extent >= 8 * Simd<T>::lanes() &&
      (inner.from == 2 * bytes || inner.from == 4 * bytes)) {
    (inner.from == 2 * bytes ? take_every<T, 2> : take_every<T, 4>)(plane);
    return true;
  }
  if (outer.to == inner.extent * bytes &&
      permute_rows<T>(plane.to, plane.from,
                      {inner.extent, inner.from / bytes, outer.extent, outer.from / bytes},
                      counts)) {
    return true;
  }
  // Or else each row is a column of rows of one element. If one can be done, all can.
  for (std::int64_t o = 0; o < outer.extent; ++o) {
    if (!permute_rows<T>(plane.to + o * outer.to, plane.from + o * outer.from,
                         {1, 0, inner.extent, inner.from / bytes}, counts)) {
      return false;
    }
  }
  return true;
}

static bool try_permute(const Plane& plane) {
  if (plane.bytes == plane.inner.from && plane.inner.extent * plane.bytes >= 16) return false;
  if (plane.bytes == 4) return permute_plane<std::int32_t>(plane);
  return plane.bytes == 8 && permute_plane<std::int64_t>(plane);
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
