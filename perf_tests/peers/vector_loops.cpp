#include "peers/vector_loops.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace bench {

#ifdef __x86_64__

namespace {

constexpr Index line = 8;
constexpr Index prefetch_distance = 512;

// These write a[i], or a[i] + b[i], to whole cache lines.

template <bool Sum>
[[gnu::target("avx512f")]] void stream_512(double* to, const double* a, const double* b, Index n) {
  for (Index i = 0; i < n; i += 8) {
    if constexpr (Sum) {
      _mm512_stream_pd(to + i, _mm512_loadu_pd(a + i) + _mm512_loadu_pd(b + i));
    } else {
      _mm_prefetch(a + i + prefetch_distance, _MM_HINT_T1);
      _mm512_stream_pd(to + i, _mm512_loadu_pd(a + i));
    }
  }
}

template <bool Sum>
[[gnu::target("avx")]] void stream_256(double* to, const double* a, const double* b, Index n) {
  for (Index i = 0; i < n; i += 4) {
    if constexpr (Sum) {
      _mm256_stream_pd(to + i, _mm256_loadu_pd(a + i) + _mm256_loadu_pd(b + i));
    } else {
      _mm_prefetch(a + i + prefetch_distance, _MM_HINT_T1);
      _mm256_stream_pd(to + i, _mm256_loadu_pd(a + i));
    }
  }
}

template <bool Sum>
void stream(double* to, const double* a, const double* b, Index n) {
  Index i = 0;
  for (; i < n && reinterpret_cast<std::uintptr_t>(to + i) % 64 != 0; ++i) {
    to[i] = Sum ? a[i] + b[i] : a[i];
  }
  if (__builtin_cpu_supports("avx")) {
    const Index whole = (n - i) / line * line;
    const auto lines = __builtin_cpu_supports("avx512f") ? stream_512<Sum> : stream_256<Sum>;
    lines(to + i, a + i, b + i, whole);
    i += whole;
  }
  for (; i < n; ++i) to[i] = Sum ? a[i] + b[i] : a[i];
}

}  // namespace

void stream_copy(const Block& to, const Block& from, const Box& part) {
  for (Index r = 0; r < part.rows(); ++r) {
    const double* row = from.at(part) + r * from.box.cols();
    stream<false>(to.at(part) + r * to.box.cols(), row, row, part.cols());
  }
  _mm_sfence();
}

void stream_add(double* to, const double* a, const double* b, Index n) {
  stream<true>(to, a, b, n);
  _mm_sfence();
}

#if defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define WIDEST_VECTORS
#elif defined(__INTEL_LLVM_COMPILER)
#define WIDEST_VECTORS \
  __attribute__((target_clones("arch=skylake-avx512", "arch=haswell", "default")))
#else
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#endif

#else

void stream_copy(const Block& to, const Block& from, const Box& part) { copy(to, from, part); }
void stream_add(double* to, const double* a, const double* b, Index n) { add(to, a, b, n); }

#define WIDEST_VECTORS

#endif

WIDEST_VECTORS static void add_vectors(double* to, const double* a, const double* b, Index n) {
  for (Index i = 0; i < n; ++i) to[i] = a[i] + b[i];
}

void add(double* to, const double* a, const double* b, Index n) { add_vectors(to, a, b, n); }

}  // namespace bench
