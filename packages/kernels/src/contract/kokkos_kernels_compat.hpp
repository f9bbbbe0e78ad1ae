// Every difference between Kokkos Kernels 3.4 and 5.x.
#pragma once

#include <KokkosKernels_config.h>

#include <KokkosBlas3_gemm.hpp>
#include <ostraka/kernels/detail/kokkos_compat.hpp>

namespace ostraka::detail::contract {

#ifdef KOKKOSKERNELS_ENABLE_TPL_BLAS
inline constexpr bool has_host_blas = true;
#else
inline constexpr bool has_host_blas = false;
#endif

/// Before 3.5, gemm takes no instance.
template <class... Arguments>
void kokkos_gemm([[maybe_unused]] const Kokkos::DefaultHostExecutionSpace& exec,
                 const Arguments&... arguments) {
#if KOKKOS_VERSION >= 30500
  KokkosBlas::gemm(exec, arguments...);
#else
  KokkosBlas::gemm(arguments...);
#endif
}

}  // namespace ostraka::detail::contract
