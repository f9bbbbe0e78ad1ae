// Vectors of 16 bytes, which every 64-bit processor has.
#include <cstring>

#include "kernels.hpp"

#define OSTRAKA_ISA generic
#define OSTRAKA_TARGET

namespace ostraka::detail::local::generic {

constexpr int vector_bytes = 16;

/// An ordinary store: there is no portable way past the cache.
template <class Vector>
inline void stream_vector(void* to, Vector value) {
  std::memcpy(to, &value, sizeof(value));
}

inline void finish_streaming() {}

}  // namespace ostraka::detail::local::generic

#include "kernel_table.hpp"

const ostraka::detail::local::HostKernels& ostraka::detail::local::generic_kernels() {
  static constexpr HostKernels kernels{"portable", generic::find_plane, generic::find_product,
                                       generic::finish_streaming};
  return kernels;
}
