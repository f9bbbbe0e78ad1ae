#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace ostraka::bench {

struct DeviceTiming {
  std::string workload;
  double seconds = 0;
  std::string peer;  ///< Empty if this build has none.
  double peer_seconds = 0;
  double target = 0;  ///< The least ratio of the peer's time to Ostraka's.
  bool correct = false;
};

/// Sets the two times to the medians of calls in turn, the peer's first, each up to a fence.
void time_in_turn(DeviceTiming& timing, const std::function<void()>& ours,
                  const std::function<void()>& peer);

// Each runs on the default execution space, with tensors of `16 * side * side` bytes. The side is a
// multiple of 256.

/// Packing, unpacking and transposing, beside a copy.
std::vector<DeviceTiming> time_tiles(std::int64_t side);
/// Streaming operations beside a copy of as many bytes, and small ones behind a long kernel.
std::vector<DeviceTiming> time_operations(std::int64_t side);
/// Beside cuBLAS, under CUDA.
std::vector<DeviceTiming> time_products(std::int64_t side);

}  // namespace ostraka::bench
