#pragma once

#include <chrono>
#include <cstdint>
#include <ostraka/comm/settings.hpp>

#include "duel.hpp"

namespace ostraka::detail {

/// Cached against streamed slots, on stretches of all messages to one peer.
inline constexpr Duel fresh_ring_duel{{.samples = 3, .rests = {60, 60}, .margin = 1}};

/// Picks how one message of a plan reaches its peer on the node. Which way is fastest depends on
/// whether the two cores share a cache, and that changes when ranks or virtual processors migrate,
/// so it is measured again and again on the message itself.
class RoutePicker {
 public:
  explicit RoutePicker(Duel& ring_duel) : ring_duel_(&ring_duel) {}

  void begin(SharedMemory setting, std::int64_t message_bytes);
  bool by_mpi() const { return by_mpi_; }
  /// Whether the next chunk should go into the ring past the cache.
  bool stream_chunk(std::int64_t bytes);
  /// When the round is over, so that what the route costs the reader counts too.
  void end();

 private:
  using Clock = std::chrono::steady_clock;

  void end_stretch();

  Duel* ring_duel_;
  /// The ring against MPI, on whole messages, since neither can take over from the other midway.
  Duel mpi_duel_{{.samples = 2, .rests = {200, 20}, .margin = 0.95}};
  bool timed_ = false;
  bool by_mpi_ = false;
  bool streamed_ = false;
  std::int64_t message_bytes_ = 0;
  std::int64_t stretch_bytes_ = 0;
  Clock::time_point start_;
  Clock::time_point stretch_start_;
};

}  // namespace ostraka::detail
