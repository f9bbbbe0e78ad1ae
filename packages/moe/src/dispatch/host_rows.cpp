// Row jobs on one thread, compiled once for each instruction set. Neither has fused multiply-adds,
// so both give the same bits.
#include <algorithm>

#include "host_block.hpp"

namespace ostraka::detail::experts {
namespace {

/// As many sums as half of AVX2's registers hold.
template <class T>
constexpr int wide_block = 256 / sizeof(Accumulator<T>);
constexpr int narrow_block = 8;
constexpr int items_ahead = 2;

/// Rows lie too far apart for the processor to guess the next one.
template <int N, class T>
void prefetch(const T* values) {
  for (std::size_t i = 0; i < N * sizeof(T); i += cache_line) {
    __builtin_prefetch(reinterpret_cast<const char*>(values) + i);
  }
}

/// The columns that may be done in blocks: all if they are adjacent, else none.
template <class Job>
std::int64_t width_in_blocks(const Job& job) {
  return job.from.column_stride == 1 && job.to.column_stride == 1 ? job.width : 0;
}

// Each `run_block` does N columns of item i, and fetches those of item `next`.

template <class T, int N>
void run_block(const SpreadJob& job, std::int64_t i, std::int64_t next, std::int64_t column,
               bool streaming) {
  if (job.begin[next] < job.begin[next + 1]) prefetch<N>(job.from.at<T>(job.source[next], column));
  const T* const values = job.from.at<T>(job.source[i], column);
  for (std::int64_t c = job.begin[i], end = job.begin[i + 1]; c < end; ++c) {
    if (job.target[c] < 0) continue;
    T* const to = job.to.at<T>(job.target[c], column);
    if (job.weights == nullptr) {
      store_bytes<N * sizeof(T)>(to, values, streaming);
    } else {
      Block<T, N> scaled;
      scaled.add(static_cast<Accumulator<T>>(job.weights[c]), values);
      scaled.store(to, streaming);
    }
  }
}

template <class T, int N>
void run_block(const SumJob& job, std::int64_t i, std::int64_t next, std::int64_t column,
               bool streaming) {
  const SumJob::Terms item = job.terms(i), coming = job.terms(next);
  for (std::int64_t c = coming.first; c < coming.end; ++c) {
    prefetch<N>(job.from.at<T>(job.source[c], column));
  }
  for (std::int64_t p = coming.first_partial; p < coming.end_partial; ++p) {
    prefetch<N>(job.partial.at<Accumulator<T>>(p, column));
  }
  if (item.target < 0) return;
  Block<T, N> sums;
  for (std::int64_t c = item.first; c < item.end; ++c) {
    sums.add(static_cast<Accumulator<T>>(job.weight(c)), job.from.at<T>(job.source[c], column));
  }
  for (std::int64_t p = item.first_partial; p < item.end_partial; ++p) {
    sums.add(1, job.partial.at<Accumulator<T>>(p, column));
  }
  if (job.stays_partial)
    return sums.store(job.to.at<Accumulator<T>>(item.target, column), streaming);
  sums.store(job.to.at<T>(item.target, column), streaming);
}

template <class T>
void take_dots(const SpreadJob& job, std::int64_t i, std::int64_t next) {
  using Sum = Accumulator<T>;
  constexpr int block = wide_block<T> / 2;
  const std::int64_t blocked_width = job.paired.column_stride == 1 ? width_in_blocks(job) : 0;
  for (std::int64_t c = job.begin[i]; c < job.begin[i + 1]; ++c) {
    const std::int64_t a = job.source[i], b = job.target[c];
    const std::int64_t coming = job.target[std::min(c + 1, job.begin[next + 1] - 1)];
    Block<T, block> sums;
    std::int64_t column = 0;
    for (; column + block <= blocked_width; column += block) {
      prefetch<block>(job.paired.at<T>(coming, column));
      sums.add_products(job.from.at<T>(a, column), job.paired.at<T>(b, column));
    }
    Sum dot = sums.total();
    for (; column < job.width; ++column) {
      dot += static_cast<Sum>(*job.from.at<T>(a, column)) *
             static_cast<Sum>(*job.paired.at<T>(b, column));
    }
    job.dots[c] = dot;
  }
}

// The job is a copy, so the compiler knows that no store changes it.
template <class T, class Job>
void run_items(const Job job, std::int64_t first, std::int64_t last, bool streaming) {
  for (std::int64_t i = first; i < last; ++i) {
    std::int64_t column = 0;
    if constexpr (!std::is_same_v<Job, ScatterJob>) {
      const std::int64_t next = std::min(i + items_ahead, last - 1);
      if constexpr (std::is_same_v<Job, SpreadJob>) {
        if (job.dots != nullptr) take_dots<T>(job, i, next);
      }
      const std::int64_t blocked_width = width_in_blocks(job);
      for (; column + wide_block<T> <= blocked_width; column += wide_block<T>) {
        run_block<T, wide_block<T>>(job, i, next, column, streaming);
      }
      for (; column + narrow_block <= blocked_width; column += narrow_block) {
        run_block<T, narrow_block>(job, i, next, column, false);
      }
    }
    for (; column < job.width; ++column) job.template element<T>(i, column);
  }
}

#ifdef OSTRAKA_X86
template <class T, class Job>
__attribute__((target("avx2"), flatten)) void run_items_with_avx2(const Job& job,
                                                                  std::int64_t first,
                                                                  std::int64_t last,
                                                                  bool streaming) {
  run_items<T>(job, first, last, streaming);
}
#endif

}  // namespace

template <class Job>
void run_on_thread(ElementKind kind, const Job& job, std::int64_t first, std::int64_t last,
                   bool streaming) {
  visit_float(kind, [&]<class T>(T /*type*/) {
    const auto misalignment = reinterpret_cast<std::uintptr_t>(job.to.data) |
                              static_cast<std::uintptr_t>(job.to.row_stride) * sizeof(T);
    streaming = streaming && misalignment % cache_line == 0;
#ifdef OSTRAKA_X86
    static const bool has_avx2 = &instructions() == avx2_instructions();
    if (has_avx2) return run_items_with_avx2<T>(job, first, last, streaming);
#endif
    run_items<T>(job, first, last, streaming);
  });
#ifdef OSTRAKA_X86
  if (streaming) _mm_sfence();
#endif
}

template void run_on_thread(ElementKind, const SpreadJob&, std::int64_t, std::int64_t, bool);
template void run_on_thread(ElementKind, const SumJob&, std::int64_t, std::int64_t, bool);
template void run_on_thread(ElementKind, const ScatterJob&, std::int64_t, std::int64_t, bool);

}  // namespace ostraka::detail::experts
