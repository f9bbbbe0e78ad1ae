#pragma once

#include <ostraka/kernels/detail/kokkos_compat.hpp>

namespace ostraka::detail {

/// The execution space instance that a caller passed, with its type erased.
struct Execution {
  /// For a call without an instance: fences everything.
  Execution() { fence_everything(); }

  /// Ostraka's kernels run on the two default execution spaces, so any other is fenced.
  template <ExecutionSpace Exec>
  Execution(const Exec& exec) {
    if constexpr (std::is_same_v<Exec, Kokkos::DefaultExecutionSpace>) device = &exec;
    if constexpr (std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace>) host = &exec;
    if (device != nullptr && is_simulated()) host = nullptr;
    if (device == nullptr && host == nullptr) fence(exec);
    single_thread = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible && !host;
  }

  Kokkos::DefaultExecutionSpace device_or_default() const {
    return device != nullptr ? *device : Kokkos::DefaultExecutionSpace();
  }

  const Kokkos::DefaultExecutionSpace* device = nullptr;
  const Kokkos::DefaultHostExecutionSpace* host = nullptr;
  bool single_thread = false;  ///< The caller chose a host space other than the default.
};

}  // namespace ostraka::detail
