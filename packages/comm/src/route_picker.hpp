#pragma once

#include <chrono>
#include <cstdint>
#include <ostraka/comm/settings.hpp>

#include "duel.hpp"

namespace ostraka::detail {

/// Picks how messages reach one peer on the node. Which way is fastest depends on whether the two
/// cores share a cache, and that changes when ranks or virtual processors migrate, so it is
/// measured again and again on the messages themselves.
class RoutePicker {
 public:
  /// The timing of one message, which its sender holds.
  class Trip {
   public:
    bool by_mpi() const { return by_mpi_; }
    bool streamed() const { return streamed_; }

   private:
    friend class RoutePicker;
    using Time = std::chrono::steady_clock::time_point;

    bool by_mpi_ = false;
    bool streamed_ = false;
    bool in_mpi_duel_ = false;
    bool in_ring_duel_ = false;
    std::int64_t stretch_bytes_ = 0;
    Time start_;
    Time stretch_start_;
  };

  void begin(Trip& trip, SharedMemory setting, std::int64_t message_bytes);
  /// Before each chunk that goes into the ring; it may change `trip.streamed()`.
  void next_chunk(Trip& trip, std::int64_t bytes);
  /// When the round is over, so that what the route costs the reader counts too.
  void end(Trip& trip);

 private:
  void begin_stretch(Trip& trip);
  void end_stretch(Trip& trip);

  /// Cached against streamed, on stretches of messages.
  Duel ring_duel_{{.samples = 3, .rest = 120, .lead_in = 0, .margin = 1}};
  /// The ring against MPI, on whole messages of the largest size, since neither can take over
  /// from the other midway.
  static constexpr Duel fresh_mpi_duel{{.samples = 2, .rest = 1000, .lead_in = 32, .margin = 0.8}};
  Duel mpi_duel_ = fresh_mpi_duel;
  std::int64_t largest_message_ = 0;
};

}  // namespace ostraka::detail
