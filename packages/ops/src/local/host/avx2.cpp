#include "kernels.hpp"

#if defined(__x86_64__) && defined(__GNUC__)

#include <immintrin.h>

#define OSTRAKA_ISA avx2
// Marks single functions, so that no inline function shared with other files needs AVX2.
#define OSTRAKA_TARGET __attribute__((target("avx2,fma")))

namespace ostraka::detail::local::avx2 {

constexpr int vector_bytes = 32;

template <class Vector>
OSTRAKA_TARGET inline void stream_vector(void* to, Vector value) {
  _mm256_stream_si256(static_cast<__m256i*>(to), (__m256i)value);
}

inline void finish_streaming() { _mm_sfence(); }

}  // namespace ostraka::detail::local::avx2

#include "kernel_table.hpp"

const ostraka::detail::local::HostKernels* ostraka::detail::local::avx2_kernels() {
  static constexpr HostKernels kernels{"avx2", avx2::find_plane, avx2::find_product,
                                       avx2::finish_streaming};
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &kernels : nullptr;
}

#else

const ostraka::detail::local::HostKernels* ostraka::detail::local::avx2_kernels() {
  return nullptr;
}

#endif
