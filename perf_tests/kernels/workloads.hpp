#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ostraka::bench {

struct DeviceTiming {
  std::string workload;
  double seconds = 0;
  double copy_seconds = 0;  ///< Of a `deep_copy` of as many bytes, timed in turn with it.
  double target = 0;        ///< The share of that copy's bandwidth to reach.
  bool correct = false;
};

/// Packs, unpacks and transposes a matrix of doubles with `rows` rows, a multiple of 256, and twice
/// as many columns, on the default execution space.
std::vector<DeviceTiming> time_device_kernels(std::int64_t rows);

}  // namespace ostraka::bench
