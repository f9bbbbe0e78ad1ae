/// @file
/// Both calls are local. `host_products` may throw `Error` for a bad `OSTRAKA_SIMD`.
#pragma once

#include <string>

namespace ostraka {

/// The libraries that multiply matrices, such as "cuBLAS, OpenBLAS 0.3.21", or "none". A device's
/// comes first. It needs neither MPI nor Kokkos started.
std::string blas_name();

/// Whose kernel multiplies large matrices on the host, and why.
std::string host_products();

}  // namespace ostraka
