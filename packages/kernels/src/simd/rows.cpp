#include "rows.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "copy.hpp"

#define HWY_TARGET_INCLUDE "simd/rows.cpp"
#include "short_floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

/// Rows lie too far apart for the processor to guess the next one.
constexpr int items_ahead = 2;

/// Some vectors' worth of adjacent columns. No multiplication is fused with an addition, so the
/// bits are those of a job's `element`.
template <class T, int... I>
struct Columns {
  using Sum = Accumulator<T>;
  using S = Simd<Sum>;

  static HWY_INLINE std::int64_t count() { return sizeof...(I) * S::lanes(); }

  template <class Stored>
  static HWY_INLINE void fetch(const Stored* values) {
    for (std::size_t byte = 0; byte < count() * sizeof(Stored); byte += burst_bytes) {
      __builtin_prefetch(reinterpret_cast<const std::byte*>(values) + byte);
    }
  }

  static HWY_INLINE void copy(void* to, const void* from, std::int64_t bytes, bool streaming) {
    using Bits = Simd<std::int32_t>;
    if (sizeof...(I) == 1) return void(std::memcpy(to, from, bytes));
    for (std::int64_t at = 0; at * 4 < bytes; at += Bits::lanes()) {
      const auto bits = Bits::load(static_cast<const std::int32_t*>(from) + at);
      auto* const place = static_cast<std::int32_t*>(to) + at;
      streaming ? Bits::stream(bits, place) : Bits::store(bits, place);
    }
  }

  template <class Stored, class... Sums>
  static HWY_INLINE void store(Stored* to, bool streaming, Sums... sums) {
    HWY_ALIGN Stored rounded[sizeof...(I) * S::most_lanes];
    (store_narrowed(sums, rounded + I * S::lanes()), ...);
    copy(to, rounded, count() * sizeof(Stored), streaming);
  }

  /// Each `run` does the columns of item i, and fetches those of item `next`.
  static HWY_INLINE void run(const SpreadJob& job, std::int64_t i, std::int64_t next,
                             std::int64_t column, bool streaming) {
    if (job.begin[next] < job.begin[next + 1]) fetch(job.from.at<T>(job.source[next], column));
    const T* const values = job.from.at<T>(job.source[i], column);
    for (std::int64_t c = job.begin[i], end = job.begin[i + 1]; c < end; ++c) {
      if (job.target[c] < 0) continue;
      T* const to = job.to.at<T>(job.target[c], column);
      if (job.weights == nullptr) {
        copy(to, values, count() * sizeof(T), streaming);
      } else {
        store(to, streaming, S::mul(load_widened(values + I * S::lanes()), Sum(job.weights[c]))...);
      }
    }
  }

  static HWY_INLINE void run(const SumJob& job, std::int64_t i, std::int64_t next,
                             std::int64_t column, bool streaming) {
    const SumJob::Terms item = job.terms(i), coming = job.terms(next);
    for (std::int64_t c = coming.first; c < coming.end; ++c)
      fetch(job.from.at<T>(job.source[c], column));
    for (std::int64_t p = coming.first_partial; p < coming.end_partial; ++p)
      fetch(job.partial.at<Sum>(p, column));
    if (item.target >= 0) sum(job, item, column, streaming, (void(I), S::set(0))...);
  }

  template <class... Sums>
  static HWY_INLINE void sum(const SumJob& job, const SumJob::Terms& item, std::int64_t column,
                             bool streaming, Sums... sums) {
    for (std::int64_t c = item.first; c < item.end; ++c) {
      const T* const values = job.from.at<T>(job.source[c], column);
      const auto weight = static_cast<Sum>(job.weight(c));
      ((sums = hn::Add(sums, S::mul(load_widened(values + I * S::lanes()), weight))), ...);
    }
    for (std::int64_t p = item.first_partial; p < item.end_partial; ++p) {
      ((sums = hn::Add(sums, S::load(job.partial.at<Sum>(p, column) + I * S::lanes()))), ...);
    }
    if (job.stays_partial) return store(job.to.at<Sum>(item.target, column), streaming, sums...);
    store(job.to.at<T>(item.target, column), streaming, sums...);
  }

  /// Of the first `columns` of two rows, while it fetches a third.
  template <class... Sums>
  static HWY_INLINE Sum dot(const T* a, const T* b, const T* coming, std::int64_t columns,
                            Sums... sums) {
    for (std::int64_t at = 0; at < columns; at += count()) {
      fetch(coming + at);
      ((sums = S::mul_add(load_widened(a + at + I * S::lanes()),
                          load_widened(b + at + I * S::lanes()), sums)),
       ...);
    }
    auto all = S::set(0);
    ((all = hn::Add(all, sums)), ...);
    return hn::GetLane(hn::SumOfLanes(typename S::D(), all));
  }

  static HWY_INLINE void take_dots(const SpreadJob& job, std::int64_t i, std::int64_t next) {
    const bool adjacent = job.paired.column_stride == 1 && job.from.column_stride == 1;
    const std::int64_t whole = adjacent ? job.width / count() * count() : 0;
    for (std::int64_t c = job.begin[i]; c < job.begin[i + 1]; ++c) {
      const std::int64_t a = job.source[i], b = job.target[c];
      const std::int64_t coming = job.target[std::min(c + 1, job.begin[next + 1] - 1)];
      Sum total = dot(job.from.at<T>(a, 0), job.paired.at<T>(b, 0), job.paired.at<T>(coming, 0),
                      whole, (void(I), S::set(0))...);
      for (std::int64_t column = whole; column < job.width; ++column) {
        total += Sum(*job.from.at<T>(a, column)) * Sum(*job.paired.at<T>(b, column));
      }
      job.dots[c] = total;
    }
  }
};

// The job is a copy, so the compiler knows that no store changes it.
template <class T, class Job>
HWY_FLATTEN void run_items(const Job job, std::int64_t first, std::int64_t last, bool streaming) {
  using Wide = std::conditional_t<(HWY_MAX_BYTES > 32), Columns<T, 0, 1, 2, 3>,
                                  Columns<T, 0, 1, 2, 3, 4, 5, 6, 7>>;
  using Narrow = Columns<T, 0>;
  streaming = has_streaming_stores && streaming && bytes_to_burst(job.to.data) == 0 &&
              job.to.row_stride * sizeof(T) % burst_bytes == 0;
  const std::int64_t adjacent =
      job.from.column_stride == 1 && job.to.column_stride == 1 ? job.width : 0;
  for (std::int64_t i = first; i < last; ++i) {
    const std::int64_t next = std::min(i + items_ahead, last - 1);
    if constexpr (std::is_same_v<Job, SpreadJob>) {
      if (job.dots != nullptr) Wide::take_dots(job, i, next);
    }
    std::int64_t column = 0;
    for (; column + Wide::count() <= adjacent; column += Wide::count())
      Wide::run(job, i, next, column, streaming);
    for (; column + Narrow::count() <= adjacent; column += Narrow::count())
      Narrow::run(job, i, next, column, false);
    for (; column < job.width; ++column) job.template element<T>(i, column);
  }
  if (streaming) finish_streaming();
}

template <class Job>
void run_job(ElementType type, const Job& job, std::int64_t first, std::int64_t last,
             bool streaming) {
  with_type_of<row_kinds>(type,
                          [&]<class T>(TypeTag<T>) { run_items<T>(job, first, last, streaming); });
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ostraka::detail::simd {

void run_rows(ElementType type, const SpreadJob& job, std::int64_t first, std::int64_t last,
              bool streaming) {
  OSTRAKA_DISPATCH(run_job<SpreadJob>)(type, job, first, last, streaming);
}

void run_rows(ElementType type, const SumJob& job, std::int64_t first, std::int64_t last,
              bool streaming) {
  OSTRAKA_DISPATCH(run_job<SumJob>)(type, job, first, last, streaming);
}

}  // namespace ostraka::detail::simd
#endif
