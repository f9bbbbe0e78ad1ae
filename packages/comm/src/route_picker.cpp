#include "route_picker.hpp"

namespace ostraka::detail {
namespace {

// Twice round the ring, so that the reader's pace shows in the writer's.
constexpr std::int64_t full_stretch = 1 << 20;
// The time of a shorter message is mostly latency, or waiting for a late peer.
constexpr std::int64_t smallest_timed_message = 64 << 10;
constexpr std::int64_t smallest_streamed_message = 8 << 10;

double seconds_per_byte(std::chrono::steady_clock::time_point start, std::int64_t bytes) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(bytes);
}

bool is_timed(SharedMemory setting, std::int64_t message_bytes) {
  return setting == SharedMemory::automatic && message_bytes >= smallest_timed_message;
}

}  // namespace

bool RoutePicker::prefers_mpi(SharedMemory setting, std::int64_t message_bytes) const {
  return is_timed(setting, message_bytes) && mpi_choice_.second_way();
}

bool RoutePicker::prefers_streaming(SharedMemory setting, std::int64_t message_bytes) const {
  if (setting != SharedMemory::automatic) return setting == SharedMemory::streamed;
  return message_bytes >= smallest_streamed_message && ring_choice_->second_won();
}

void RoutePicker::begin(SharedMemory setting, std::int64_t message_bytes) {
  timed_ = is_timed(setting, message_bytes);
  if (!timed_) {
    streamed_ = prefers_streaming(setting, message_bytes);
    return;
  }
  streamed_ = ring_choice_->second_way();
  message_bytes_ = message_bytes;
  stretch_bytes_ = 0;
  start_ = stretch_start_ = Clock::now();
}

bool RoutePicker::stream_chunk(std::int64_t bytes) {
  if (timed_ && stretch_bytes_ >= full_stretch) {
    end_stretch();
    streamed_ = ring_choice_->second_way();
    stretch_bytes_ = 0;
    stretch_start_ = Clock::now();
  }
  stretch_bytes_ += bytes;
  return streamed_;
}

void RoutePicker::end() {
  if (!timed_) return;
  timed_ = false;
  mpi_choice_.record(seconds_per_byte(start_, message_bytes_));
  // The last of several stretches would be blamed for all that the round still had to do.
  if (stretch_bytes_ == message_bytes_) end_stretch();
}

void RoutePicker::end_stretch() {
  // Another open request may have moved the trial on.
  if (streamed_ != ring_choice_->second_way()) return;
  ring_choice_->record(seconds_per_byte(stretch_start_, stretch_bytes_));
}

}  // namespace ostraka::detail
