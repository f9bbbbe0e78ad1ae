#pragma once

#include <cstdint>
#include <functional>

namespace simulated {

/// What the busiest rank spends on a job. Unlike `Mesh::traffic`, it counts control messages too.
struct Effort {
  std::int64_t messages = 0;
  std::int64_t heap_bytes = 0;  ///< All that it asks for, whether or not it keeps them.
};

/// Collective over all ranks.
Effort effort_of(const std::function<void()>& job);

}  // namespace simulated
