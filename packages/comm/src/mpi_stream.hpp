#pragma once

#include <mpi.h>

#include <vector>

#include "round_state.hpp"

namespace ostraka::detail {

/// Buffers for the chunks that are under way: `depth` of them for each stream that shares the lane.
struct Lane {
  Workspace::Lease lease;
  std::int64_t depth = 0;

  /// False while the workspace has no room.
  bool acquire(const RoundState& state, std::int64_t message_bytes, int streams, Workspace::Use use,
               bool earliest);
};

/// One end of a message that MPI carries in chunks, a few at a time.
class MpiStream {
 public:
  static constexpr std::int64_t max_depth = 256;

  void reserve(std::int64_t chunks) { requests_.reserve(std::min(chunks, max_depth)); }

  /// The chunks pass through the `stream`th part of a lane.
  void open(const RoundState& state, int peer, std::int64_t bytes, const Lane& lane, int stream);
  /// The chunks go straight from or to the message's own memory.
  void open(const RoundState& state, int peer, std::int64_t bytes, std::byte* contiguous);

  /// The next chunk to post.
  bool can_post() const { return posted_bytes_ < bytes_ && posted_ - released_ < depth_; }
  std::int64_t next_offset() const { return posted_bytes_; }
  std::int64_t next_bytes() const { return std::min(chunk_, bytes_ - posted_bytes_); }
  std::byte* next_buffer() const { return buffer(posted_); }
  void post_send(std::uint32_t note);
  void post_receive();
  bool all_posted() const { return posted_bytes_ == bytes_; }

  /// The oldest chunk that has not been released.
  bool front_sent();
  bool front_received(std::uint32_t& note);
  std::int64_t front_bytes() const { return std::min(chunk_, bytes_ - released_ * chunk_); }
  std::byte* front_buffer() const { return buffer(released_); }
  void release_front() { ++released_; }
  bool all_released() const { return all_posted() && released_ == posted_; }

  /// Withdraws what can be withdrawn, after a failure.
  void abandon(bool receiving) noexcept;

 private:
  void reset(const RoundState& state, int peer, std::int64_t bytes, std::int64_t depth);
  MPI_Request& request(std::int64_t chunk) { return requests_[slot(chunk)]; }
  std::int64_t slot(std::int64_t chunk) const { return chunk < depth_ ? chunk : chunk % depth_; }
  std::byte* buffer(std::int64_t chunk) const {
    return memory_ + (contiguous_ ? chunk : slot(chunk)) * chunk_;
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int peer_ = 0;
  bool contiguous_ = false;
  std::byte* memory_ = nullptr;
  std::int64_t bytes_ = 0;
  std::int64_t chunk_ = 0;
  std::int64_t depth_ = 0;
  std::int64_t posted_bytes_ = 0;
  std::int64_t posted_ = 0;
  std::int64_t released_ = 0;
  std::vector<MPI_Request> requests_;
};

/// For a message whose two ends disagree on its size.
[[noreturn]] void throw_size_mismatch(int peer);

}  // namespace ostraka::detail
