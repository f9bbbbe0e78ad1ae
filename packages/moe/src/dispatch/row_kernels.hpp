#pragma once

#include <optional>
#include <ostraka/view/detail/execution.hpp>

#include "row_jobs.hpp"

namespace ostraka::detail::experts {

/// Runs row jobs on the caller's instance: on the host at once, on the device in order.
class RowKernels {
 public:
  /// Takes the caller's instance, or a default one. For host jobs it waits for earlier work there.
  void open(const Execution& exec, bool on_device);
  void close();

  template <class Job>
  void run(ElementType type, const Job& job, bool streaming = false);
  /// Waits for the device jobs so far.
  void flush();

  int host_threads() const { return threads_; }
  const Kokkos::DefaultExecutionSpace& device() const { return *device_; }

 private:
  std::optional<Kokkos::DefaultExecutionSpace> device_;
  std::optional<Kokkos::DefaultHostExecutionSpace> host_;  ///< Set only if it has threads.
  int threads_ = 1;
  bool running_ = false;
};

}  // namespace ostraka::detail::experts
