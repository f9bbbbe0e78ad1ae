#pragma once

#include <array>
#include <ostraka/kernels/detail/launch_kernel.hpp>
#include <ostraka/kernels/detail/pass_tensors.hpp>

namespace ostraka::detail {

/// A function of elements, compiled for one type.
struct TypedFormula {
  int arity = 0;
  std::array<ElementType, max_tensors> types{};  ///< The result's, then the operands'.
  RowKernel* on_host = nullptr;
  /// Where there is no device, it serves hosts under OSTRAKA_FORCE_DEVICE_PATH.
  void (*on_device)(const void* context, const Kokkos::DefaultExecutionSpace& exec,
                    const DevicePass& pass) = nullptr;
  const void* context = nullptr;        ///< The function's own data.
  bool costly = false;                  ///< Its arithmetic takes longer than its memory.
  StridedKernel* on_strides = nullptr;  ///< If that is quicker than gathering them first.
};

}  // namespace ostraka::detail
