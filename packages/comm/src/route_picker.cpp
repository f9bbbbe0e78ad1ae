#include "route_picker.hpp"

namespace ostraka::detail {
namespace {

using Clock = std::chrono::steady_clock;

// Twice round the ring, so that the reader's pace shows in the writer's.
constexpr std::int64_t stretch_bytes = 512 << 10;
// The time of a shorter message is mostly latency, or waiting for a late peer.
constexpr std::int64_t smallest_timed_message = 64 << 10;
constexpr std::int64_t smallest_streamed_message = 8 << 10;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

void RoutePicker::begin(Trip& trip, SharedMemory setting, std::int64_t message_bytes) {
  trip = {};
  if (setting != SharedMemory::automatic) {
    trip.streamed_ = setting == SharedMemory::streamed;
    return;
  }
  trip.streamed_ = message_bytes >= smallest_streamed_message && ring_duel_.second_won();
  if (message_bytes < smallest_timed_message) return;

  if (message_bytes > largest_message_) {
    largest_message_ = message_bytes;
    mpi_duel_ = fresh_mpi_duel;
  }
  trip.in_mpi_duel_ = message_bytes == largest_message_;
  trip.by_mpi_ = trip.in_mpi_duel_ && mpi_duel_.second_way();
  trip.in_ring_duel_ = !trip.by_mpi_;
  trip.start_ = Clock::now();
  if (trip.in_ring_duel_) begin_stretch(trip);
}

void RoutePicker::next_chunk(Trip& trip, std::int64_t bytes) {
  if (!trip.in_ring_duel_) return;
  if (trip.stretch_bytes_ >= stretch_bytes) {
    end_stretch(trip);
    begin_stretch(trip);
  }
  trip.stretch_bytes_ += bytes;
}

void RoutePicker::end(Trip& trip) {
  // A short last stretch would be blamed for all that the round still had to do.
  const bool telling = trip.stretch_start_ == trip.start_ || 2 * trip.stretch_bytes_ > stretch_bytes;
  if (trip.in_ring_duel_ && telling) end_stretch(trip);
  if (trip.in_mpi_duel_ && trip.by_mpi_ == mpi_duel_.second_way()) {
    mpi_duel_.record(seconds_since(trip.start_));
  }
  trip.in_ring_duel_ = trip.in_mpi_duel_ = false;
}

void RoutePicker::begin_stretch(Trip& trip) {
  trip.streamed_ = ring_duel_.second_way();
  trip.stretch_start_ = trip.stretch_bytes_ == 0 ? trip.start_ : Clock::now();
  trip.stretch_bytes_ = 0;
}

void RoutePicker::end_stretch(Trip& trip) {
  // Another open request may have moved the duel on.
  if (trip.streamed_ != ring_duel_.second_way()) return;
  ring_duel_.record(seconds_since(trip.stretch_start_) / static_cast<double>(trip.stretch_bytes_));
}

}  // namespace ostraka::detail
