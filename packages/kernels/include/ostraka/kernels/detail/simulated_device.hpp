#pragma once

#include <functional>
#include <ostraka/kernels/detail/stream_waits.hpp>

namespace ostraka::detail {

/// Gives the device's path a GPU's streams in a build that has none, so that tests meet kernels
/// which run long after their launch. The default execution space then counts as no host's.
class SimulatedDevice {
 public:
  /// That of every default instance, since those of the host cannot be told apart.
  virtual Stream current_stream() = 0;
  /// Returns the one that was current.
  virtual Stream switch_to(Stream stream) = 0;
  virtual void launch(std::function<void()> kernel) = 0;
  virtual void fence_current_stream() = 0;
  virtual void fence_all_streams() = 0;

 protected:
  ~SimulatedDevice() = default;
};

/// Null outside tests.
inline SimulatedDevice* simulated_device = nullptr;

}  // namespace ostraka::detail
