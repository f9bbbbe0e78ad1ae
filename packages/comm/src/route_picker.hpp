#pragma once

#include <chrono>
#include <cstdint>
#include <ostraka/comm/settings.hpp>

#include "timed_choice.hpp"

namespace ostraka::detail {

/// Cached against streamed slots, on stretches of all messages to one peer.
inline constexpr TimedChoice fresh_ring_choice{{.samples = 3, .rests = {60, 60}, .margin = 1}};

/// Picks how one message of a plan reaches its peer on the node. Which way is fastest depends on
/// whether the two cores share a cache, and that changes when ranks or virtual processors migrate,
/// so it is measured again and again on the message itself.
class RoutePicker {
 public:
  /// Takes the choice of the message's link. What was measured on another link is forgotten.
  void attach(TimedChoice& ring_choice) {
    if (ring_choice_ != &ring_choice) *this = {};
    ring_choice_ = &ring_choice;
  }

  bool prefers_mpi(SharedMemory setting, std::int64_t message_bytes) const;
  /// By what was last measured on the link.
  bool prefers_streaming(SharedMemory setting, std::int64_t message_bytes) const;
  /// For a message that goes the way that it prefers.
  void begin(SharedMemory setting, std::int64_t message_bytes);
  /// Whether the next chunk should go into the ring past the cache.
  bool stream_chunk(std::int64_t bytes);
  /// When the round is over, so that what the route costs the reader counts too.
  void end();

 private:
  using Clock = std::chrono::steady_clock;

  void end_stretch();

  TimedChoice* ring_choice_ = nullptr;
  /// The ring against MPI, on whole messages, since neither can take over from the other midway.
  TimedChoice mpi_choice_{{.samples = 2, .rests = {200, 20}, .margin = 0.95}};
  bool timed_ = false;
  bool streamed_ = false;
  std::int64_t message_bytes_ = 0;
  std::int64_t stretch_bytes_ = 0;
  Clock::time_point start_;
  Clock::time_point stretch_start_;
};

}  // namespace ostraka::detail
