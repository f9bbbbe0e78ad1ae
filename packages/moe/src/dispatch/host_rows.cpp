// Row jobs on one thread. The loops are the compiler's to vectorise, once for each instruction set.
// None of the sets has fused multiply-adds, so all give the same bits.
#include <cstring>

#include "kernels/host/instruction_set.hpp"
#include "row_jobs.hpp"

#if defined(__x86_64__) && defined(__GNUC__)
#define OSTRAKA_X86
#include <emmintrin.h>
#endif

namespace ostraka::detail::experts {
namespace {

constexpr int cache_line = 64;

struct HostStore {
  template <int N, class T>
  void put(T* to, const T* from) const {
#ifdef OSTRAKA_X86
    if constexpr (N * sizeof(T) >= cache_line) {
      if (streaming) {
        for (std::size_t i = 0; i < N * sizeof(T) / sizeof(__m128i); ++i) {
          _mm_stream_si128(reinterpret_cast<__m128i*>(to) + i,
                           _mm_loadu_si128(reinterpret_cast<const __m128i*>(from) + i));
        }
        return;
      }
    }
#endif
    for (int n = 0; n < N; ++n) to[n] = from[n];
  }

  bool streaming;
};

/// As many sums as half of AVX2's registers hold.
template <class T>
constexpr int wide_block = 256 / sizeof(Accumulator<T>);
constexpr int narrow_block = 8;

template <class T>
void take_dots(const SpreadJob& job, std::int64_t i, std::int64_t blocked_width) {
  using Sum = Accumulator<T>;
  constexpr int lanes = wide_block<T> / 2;
  for (std::int64_t c = job.begin[i]; c < job.begin[i + 1]; ++c) {
    const T* const a = job.from.at<T>(job.source[i], 0);
    const T* const b = job.paired.at<T>(job.target[c], 0);
    Sum sums[lanes] = {};
    std::int64_t column = 0;
    for (; column + lanes <= blocked_width; column += lanes) {
      for (int n = 0; n < lanes; ++n) {
        sums[n] += static_cast<Sum>(a[column + n]) * static_cast<Sum>(b[column + n]);
      }
    }
    Sum dot = 0;
    for (; column < job.width; ++column) {
      dot += static_cast<Sum>(a[column * job.from.column_stride]) *
             static_cast<Sum>(b[column * job.paired.column_stride]);
    }
    for (const Sum sum : sums) dot += sum;
    job.dots[c] = dot;
  }
}

// The job is a copy, so the compiler knows that no store changes it.
template <class T, class Job>
void run_items(const Job job, std::int64_t first, std::int64_t last, const HostStore store) {
  const std::int64_t blocked_width = job.has_unit_strides() ? job.width : 0;
  for (std::int64_t i = first; i < last; ++i) {
    if constexpr (std::is_same_v<Job, SpreadJob>) {
      if (job.dots != nullptr) take_dots<T>(job, i, blocked_width);
    }
    std::int64_t column = 0;
    for (; column + wide_block<T> <= blocked_width; column += wide_block<T>) {
      job.template columns<T, wide_block<T>>(i, column, store);
    }
    for (; column + narrow_block <= blocked_width; column += narrow_block) {
      job.template columns<T, narrow_block>(i, column, HostStore{false});
    }
    for (; column < job.width; ++column) job.template columns<T, 1>(i, column, store);
  }
}

#ifdef OSTRAKA_X86
template <class T, class Job>
__attribute__((target("avx2"), flatten)) void run_items_with_avx2(const Job& job,
                                                                  std::int64_t first,
                                                                  std::int64_t last,
                                                                  HostStore store) {
  run_items<T>(job, first, last, store);
}
#endif

}  // namespace

template <class Job>
void run_on_thread(ElementKind kind, const Job& job, std::int64_t first, std::int64_t last,
                   bool streaming) {
  visit_float(kind, [&]<class T>(T /*type*/) {
    const auto misalignment = reinterpret_cast<std::uintptr_t>(job.to.data) |
                              static_cast<std::uintptr_t>(job.to.row_stride) * sizeof(T);
    const HostStore store{streaming && misalignment % cache_line == 0};
#ifdef OSTRAKA_X86
    static const bool has_avx2 = &instructions() == avx2_instructions();
    if (has_avx2) return run_items_with_avx2<T>(job, first, last, store);
#endif
    run_items<T>(job, first, last, store);
  });
#ifdef OSTRAKA_X86
  if (streaming) _mm_sfence();
#endif
}

template void run_on_thread(ElementKind, const SpreadJob&, std::int64_t, std::int64_t, bool);
template void run_on_thread(ElementKind, const SumJob&, std::int64_t, std::int64_t, bool);
template void run_on_thread(ElementKind, const ScatterJob&, std::int64_t, std::int64_t, bool);

}  // namespace ostraka::detail::experts
