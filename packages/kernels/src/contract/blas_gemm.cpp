#include <ostraka/kernels/blas.hpp>

#include "blas_form.hpp"
#include "device_blas.hpp"
#include "host_blas.hpp"
#include "kernels/types/arithmetic.hpp"
#include "kokkos_kernels_compat.hpp"

namespace ostraka {
namespace detail::contract {
namespace {

/// Kokkos Kernels reaches the BLAS only if all three Views are of this very form.
template <class T>
using BlasMatrix =
    Kokkos::View<T**, Kokkos::LayoutLeft, Kokkos::Device<Launcher::Host, Kokkos::HostSpace>,
                 Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

/// A subview is the one way to pad a LayoutLeft View in every version of Kokkos.
template <class T>
BlasMatrix<T> blas_matrix(const Products& products, int tensor, std::int64_t product,
                          const BlasForm& form) {
  T* const first = reinterpret_cast<T*>(products.tensors[tensor].data);
  const BlasMatrix<T> padded(first + product * products.batch.stride[tensor], form.leading,
                             form.columns);
  return Kokkos::subview(padded, Kokkos::pair<std::int64_t, std::int64_t>(0, form.rows),
                         Kokkos::ALL);
}

template <class T>
void call_host_gemm(const Launcher::Host& exec, const Products& products) {
  const BlasCall call(products);
  const char operation_a[] = {call.a.operation, '\0'}, operation_b[] = {call.b.operation, '\0'};
  for (std::int64_t i = 0; i < products.batch.extent; ++i) {
    kokkos_gemm(exec, operation_a, operation_b, call.alpha.as<T>(),
                blas_matrix<const T>(products, tensor_a, i, call.a),
                blas_matrix<const T>(products, tensor_b, i, call.b), call.beta.as<T>(),
                blas_matrix<T>(products, tensor_c, i, call.c));
  }
}

}  // namespace

bool has_blas(bool on_device) { return on_device ? !device_blas().name.empty() : has_host_blas; }

void multiply_by_blas(const Launcher& launcher, const Products& products) {
  if (launcher.on_device()) {
    return queue_on(launcher.device(),
                    [&] { device_blas().multiply(launcher.device(), products); });
  }
  with_type_of<has_host_blas ? kinds::inexact : 0>(products.type, [&]<class T>(TypeTag<T>) {
    call_host_gemm<std::conditional_t<is_complex<T>, Kokkos::complex<RealOf<T>>, T>>(
        launcher.host(), products);
  });
}

}  // namespace detail::contract

std::string blas_name() {
  namespace contract = detail::contract;
  const std::string host = contract::has_host_blas ? contract::host_blas().name : "";
  const std::string device(contract::device_blas().name);
  if (!device.empty()) return device + (host.empty() ? "" : ", " + host);
  return host.empty() ? "none" : host;
}

std::string host_products() {
  namespace contract = detail::contract;
  if (!contract::has_host_blas) return "Ostraka's own, since there is no BLAS";
  if (contract::host_blas_is_current()) return "the BLAS";
  return "Ostraka's own, since the BLAS runs " + contract::host_blas().kernels +
         " kernels on this " + name_of(detail::instruction_set()) + " processor";
}

}  // namespace ostraka
