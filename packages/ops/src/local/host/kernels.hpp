// The host's inner loops, in the best instruction set that this processor has.
#pragma once

#include <array>

#include "local/nest.hpp"

namespace ostraka::detail::local {

/// How the inputs lie along the loop that is vectorised.
enum class Access {
  contiguous_alone,   ///< There is no B.
  contiguous_pair,    ///< Both have stride 1.
  contiguous_scaled,  ///< B has stride 0.
  strided_alone,
  strided_pair
};

/// The three innermost loops of a fused pass.
struct Plane {
  Loop lanes;  ///< Vectorised; kept or summed.
  Loop terms;  ///< Summed.
  Loop rows;   ///< Kept.
  std::array<bool, 2> conjugate{};
  bool streaming = false;  ///< Whole lines of C may be written past the cache.
};

using PlaneKernel = void (*)(const Plane& plane, const Arguments& arguments);
/// A and C have stride 1 along m, and nothing is conjugated.
using ProductKernel = void (*)(const Products& products, const Arguments& arguments);

struct HostKernels {
  const char* name;
  PlaneKernel (*find_plane)(Number number, Access access, bool lanes_summed);
  ProductKernel (*find_product)(Number number);
  void (*finish_streaming)();
};

const HostKernels& generic_kernels();
/// Null unless this processor has AVX2 and FMA.
const HostKernels* avx2_kernels();
/// The best that this processor has and `OSTRAKA_SIMD` allows.
const HostKernels& host_kernels();

}  // namespace ostraka::detail::local
