#include <dlfcn.h>

#include <ostraka/ops/blas.hpp>
#include <sstream>
#include <string>

#include "kernels_compat.hpp"
#include "local/blas_form.hpp"
#include "numbers.hpp"
#include "portable.hpp"

namespace ostraka {
namespace detail::local {
namespace {

/// Kokkos Kernels reaches the BLAS only if all three Views are of this very form.
template <class T, class Exec>
using BlasMatrix =
    Kokkos::View<T**, Kokkos::LayoutLeft, Kokkos::Device<Exec, typename Exec::memory_space>,
                 Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

/// A subview is the one way to pad a LayoutLeft View in every version of Kokkos.
template <class Exec, class T>
BlasMatrix<T, Exec> blas_matrix(T* data, const BlasForm& form) {
  const BlasMatrix<T, Exec> padded(data, form.leading, form.columns);
  return Kokkos::subview(padded, Kokkos::pair<std::int64_t, std::int64_t>(0, form.rows),
                         Kokkos::ALL);
}

template <class T, class Exec>
void call_gemm(const Exec& exec, const Products& products, const TypedArguments<T>& x) {
  const BlasForm a = *blas_form(products, tensor_a), b = *blas_form(products, tensor_b),
                 c = *blas_form(products, tensor_c);
  const char operation_a[] = {a.operation, '\0'}, operation_b[] = {b.operation, '\0'};
  for (std::int64_t i = 0; i < products.batch.extent; ++i) {
    const Offsets at = Offsets().plus(i, strides_of(products.batch));
    kokkos_gemm(exec, operation_a, operation_b, x.alpha, blas_matrix<Exec>(x.a + at.a, a),
                blas_matrix<Exec>(x.b + at.b, b), x.beta, blas_matrix<Exec>(x.c + at.c, c));
  }
}

template <bool HasBlas, class Exec>
void call_gemm_if(const Exec& exec, Number number, const Products& products,
                  const Arguments& arguments) {
  visit_number(number, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (HasBlas && !std::is_integral_v<T>) {
      call_gemm(exec, products, TypedArguments<T>(arguments));
    }
  });
}

constexpr bool default_space_has_blas = has_device ? has_device_blas : has_host_blas;

/// The library is known only once the program is loaded, so it is asked.
std::string host_blas_name() {
  if (void* symbol = dlsym(RTLD_DEFAULT, "openblas_get_config")) {
    std::istringstream words(reinterpret_cast<const char* (*)()>(symbol)());
    std::string name, version;
    words >> name >> version;
    return name + " " + version;
  }
  if (dlsym(RTLD_DEFAULT, "MKL_Get_Version") != nullptr) return "MKL";
  Dl_info library{};
  void* gemm = dlsym(RTLD_DEFAULT, "dgemm_");
  if (gemm == nullptr || dladdr(gemm, &library) == 0) return "a static BLAS";
  const std::string path = library.dli_fname;
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

bool has_vendor_gemm(bool default_space) {
  return default_space ? default_space_has_blas : has_host_blas;
}

void run_vendor_gemm(const Launch& launch, Number number, const Products& products,
                     const Arguments& arguments) {
  if (launch.device != nullptr) {
    call_gemm_if<default_space_has_blas>(*launch.device, number, products, arguments);
  } else {
    call_gemm_if<has_host_blas>(*launch.host, number, products, arguments);
  }
}

}  // namespace detail::local

std::string blas_name() {
  namespace local = detail::local;
  const std::string host = local::has_host_blas ? local::host_blas_name() : "";
  if (local::has_device_blas) return local::device_blas + (host.empty() ? "" : ", " + host);
  return host.empty() ? "none" : host;
}

}  // namespace ostraka
