#include <rocblas/rocblas.h>

#include <ostraka/sharding/error.hpp>

#include "contract/device_blas.hpp"
#include "handles.hpp"

namespace ostraka::detail::contract {
namespace {

void check(rocblas_status status) {
  if (status == rocblas_status_success) return;
  throw Error(std::string("einsum: rocBLAS failed: ") + rocblas_status_to_string(status));
}

rocblas_handle make_handle() {
  rocblas_handle handle = nullptr;
  check(rocblas_create_handle(&handle));
  // With atomics, the bits would differ between runs and between copies.
  check(rocblas_set_atomics_mode(handle, rocblas_atomics_not_allowed));
  return handle;
}

rocblas_datatype data_type(ElementType type) {
  if (type.kind == ElementKind::float16) return rocblas_datatype_f16_r;
  if (type.kind == ElementKind::bfloat16) return rocblas_datatype_bf16_r;
  if (holds_complex(type)) return type.bytes == 8 ? rocblas_datatype_f32_c : rocblas_datatype_f64_c;
  return type.bytes == 4 ? rocblas_datatype_f32_r : rocblas_datatype_f64_r;
}

rocblas_operation operation(const BlasForm& form) {
  if (form.operation == 'N') return rocblas_operation_none;
  return form.operation == 'T' ? rocblas_operation_transpose
                               : rocblas_operation_conjugate_transpose;
}

void multiply(const Kokkos::DefaultExecutionSpace& exec, const Products& p) {
  const auto handle = handle_for<rocblas_handle>(exec, make_handle, rocblas_destroy_handle);
  check(rocblas_set_stream(handle, exec.hip_stream()));
  const BlasCall call(p);
  const auto& [c, a, b] = p.tensors;
  // It reads one C and writes another, which may be the same.
  check(rocblas_gemm_strided_batched_ex(
      handle, operation(call.a), operation(call.b), int(p.m.extent), int(p.n.extent),
      int(p.k.extent), call.alpha.data(), a.data, data_type(a.type), int(call.a.leading),
      p.batch.stride[tensor_a], b.data, data_type(b.type), int(call.b.leading),
      p.batch.stride[tensor_b], call.beta.data(), c.data, data_type(c.type), int(call.c.leading),
      p.batch.stride[tensor_c], c.data, data_type(c.type), int(call.c.leading),
      p.batch.stride[tensor_c], int(p.batch.extent), data_type(p.type), rocblas_gemm_algo_standard,
      0, 0));
}

}  // namespace

DeviceBlas device_blas() { return {"rocBLAS", true, true, multiply}; }

}  // namespace ostraka::detail::contract
