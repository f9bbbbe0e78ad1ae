#include <complex>
#include <oneapi/mkl/blas.hpp>
#include <ostraka/sharding/error.hpp>

#include "contract/device_blas.hpp"
#include "kernels/types/arithmetic.hpp"

namespace ostraka::detail::contract {
namespace {

oneapi::mkl::transpose operation(const BlasForm& form) {
  if (form.operation == 'N') return oneapi::mkl::transpose::N;
  return form.operation == 'T' ? oneapi::mkl::transpose::T : oneapi::mkl::transpose::C;
}

template <class Input, class Sum>
void call_gemm(sycl::queue& queue, const Products& p) {
  const BlasCall call(p);
  const auto& [c, a, b] = p.tensors;
  const std::int64_t next_c =
      p.batch.extent > 1 ? p.batch.stride[tensor_c] : call.c.leading * call.c.columns;
  oneapi::mkl::blas::column_major::gemm_batch(
      queue, operation(call.a), operation(call.b), p.m.extent, p.n.extent, p.k.extent,
      call.alpha.as<Sum>(), reinterpret_cast<const Input*>(a.data), call.a.leading,
      p.batch.stride[tensor_a], reinterpret_cast<const Input*>(b.data), call.b.leading,
      p.batch.stride[tensor_b], call.beta.as<Sum>(), reinterpret_cast<Sum*>(c.data), call.c.leading,
      next_c, p.batch.extent, oneapi::mkl::blas::compute_mode::standard);
}

void multiply(const Kokkos::DefaultExecutionSpace& exec, const Products& products) try {
  sycl::queue& queue = exec.sycl_queue();
  with_type_of<kinds::inexact | kinds::short_floats>(
      products.tensors[tensor_a].type, [&]<class T>(TypeTag<T>) {
        if constexpr (std::is_same_v<T, float16>) {
          call_gemm<sycl::half, float>(queue, products);
        } else if constexpr (std::is_same_v<T, bfloat16>) {
          call_gemm<oneapi::mkl::bfloat16, float>(queue, products);
        } else {
          using Number = std::conditional_t<is_complex<T>, std::complex<RealOf<T>>, T>;
          call_gemm<Number, Number>(queue, products);
        }
      });
} catch (const std::exception& error) {
  throw Error(std::string("einsum: oneMKL failed: ") + error.what());
}

}  // namespace

DeviceBlas device_blas() { return {"oneMKL", false, false, multiply}; }

}  // namespace ostraka::detail::contract
