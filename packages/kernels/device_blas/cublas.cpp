#include <cublas_v2.h>

#include <ostraka/sharding/error.hpp>

#include "contract/device_blas.hpp"
#include "handles.hpp"

namespace ostraka::detail::contract {
namespace {

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(std::string("einsum: cuBLAS failed: ") + cublasGetStatusString(status));
}

cublasHandle_t make_handle() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  // Otherwise it may add the parts of a long sum in 16 bits.
  check(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  return handle;
}

cudaDataType_t data_type(ElementType type) {
  if (type.kind == ElementKind::float16) return CUDA_R_16F;
  if (type.kind == ElementKind::bfloat16) return CUDA_R_16BF;
  if (holds_complex(type)) return type.bytes == 8 ? CUDA_C_32F : CUDA_C_64F;
  return type.bytes == 4 ? CUDA_R_32F : CUDA_R_64F;
}

cublasOperation_t operation(const BlasForm& form) {
  if (form.operation == 'N') return CUBLAS_OP_N;
  return form.operation == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

void multiply(const Kokkos::DefaultExecutionSpace& exec, const Products& p) {
  const auto handle = handle_for<cublasHandle_t>(exec, make_handle, cublasDestroy);
  check(cublasSetStream(handle, exec.cuda_stream()));
  const BlasCall call(p);
  const auto& [c, a, b] = p.tensors;
  const bool is_single = p.type.bytes == (holds_complex(p.type) ? 8 : 4);
  check(cublasGemmStridedBatchedEx(
      handle, operation(call.a), operation(call.b), int(p.m.extent), int(p.n.extent),
      int(p.k.extent), call.alpha.data(), a.data, data_type(a.type), int(call.a.leading),
      p.batch.stride[tensor_a], b.data, data_type(b.type), int(call.b.leading),
      p.batch.stride[tensor_b], call.beta.data(), c.data, data_type(c.type), int(call.c.leading),
      p.batch.stride[tensor_c], int(p.batch.extent),
      is_single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
}

}  // namespace

DeviceBlas device_blas() { return {"cuBLAS", true, true, multiply}; }

}  // namespace ostraka::detail::contract
