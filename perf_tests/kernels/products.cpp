#include "twins.hpp"
#include "workloads.hpp"

#ifdef HAVE_CUBLAS
#include <cublas_v2.h>
#endif

namespace ostraka::bench {
namespace {

DeviceTiming time_product(std::int64_t batch, std::int64_t n) {
  const std::vector<std::int64_t> shape{batch, n, n};
  const Twins twins({shape, shape, shape});
  const auto work = [](const auto& exec, const Twins::Tensors& t) {
    einsum(exec, "bik,bkj->bij", t[0], t[1], into(t[2]));
  };
  const Kokkos::DefaultExecutionSpace exec;
  DeviceTiming timing{std::to_string(batch) + " x " + std::to_string(n) + "^3",
                      0,
                      "",
                      0,
                      1 / 1.1,
                      twins.agree_after(work)};
  const auto ours = [&] { work(exec, twins.device); };
#ifdef HAVE_CUBLAS
  cublasHandle_t handle = nullptr;
  bool peer_ran = cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS &&
                  cublasSetStream(handle, exec.cuda_stream()) == CUBLAS_STATUS_SUCCESS;
  const auto data = [&](int tensor) { return static_cast<float*>(twins.device[tensor].data()); };
  const float one = 1, zero = 0;
  const auto side = int(n);
  time_in_turn(timing, ours, [&] {
    peer_ran &=
        cublasSgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, data(1),
                                  side, n * n, data(0), side, n * n, &zero, data(2), side, n * n,
                                  int(batch)) == CUBLAS_STATUS_SUCCESS;
  });
  cublasDestroy(handle);
  if (peer_ran) timing.peer = "cuBLAS";
#else
  time_in_turn(timing, ours, [] {});
#endif
  return timing;
}

}  // namespace

std::vector<DeviceTiming> time_products(std::int64_t side) {
  const std::int64_t elements = side * side / 4;
  return {time_product(1, side / 2), time_product(elements / 64 / 64, 64),
          time_product(elements / 256 / 256, 256)};
}

}  // namespace ostraka::bench
