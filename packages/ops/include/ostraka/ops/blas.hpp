#pragma once

#include <string>

namespace ostraka {

/// The BLAS that Kokkos Kernels calls, such as "OpenBLAS 0.3.21", or "none". A device's comes
/// first. It needs neither MPI nor Kokkos started.
std::string blas_name();

}  // namespace ostraka
