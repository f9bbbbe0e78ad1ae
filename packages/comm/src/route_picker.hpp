#pragma once

#include <cstdint>
#include <ostraka/comm/settings.hpp>

namespace ostraka::detail {

enum class Route { cached_ring, streamed_ring, mpi };

class RoutePicker {
 public:
  Route choose(SharedMemory setting, std::int64_t) {
    return setting == SharedMemory::streamed ? Route::streamed_ring : Route::cached_ring;
  }
};

}  // namespace ostraka::detail
