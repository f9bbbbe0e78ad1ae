#pragma once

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

  void reserve(std::int64_t chunks) { open_.reserve(std::min(chunks, max_depth)); }

  /// The chunks pass through the `stream`th part of a lane.
  void open(const RoundState& state, const Channel& channel, std::int64_t bytes, const Lane& lane,
            int stream);
  /// The chunks go straight from or to the message's own memory.
  void open(const RoundState& state, const Channel& channel, std::int64_t bytes,
            std::byte* contiguous);

  /// The next chunk to post.
  bool can_post() const { return posted_bytes_ < bytes_ && posted_ - released_ < depth_; }
  std::int64_t next_offset() const { return posted_bytes_; }
  std::int64_t next_bytes() const { return std::min(chunk_, bytes_ - posted_bytes_); }
  std::byte* next_buffer() const { return buffer(posted_); }
  void post_send();
  void post_receive();
  bool all_posted() const { return posted_bytes_ == bytes_; }

  /// The oldest chunk that has not been released.
  bool front_done();
  std::int64_t front_bytes() const { return std::min(chunk_, bytes_ - released_ * chunk_); }
  std::byte* front_buffer() const { return buffer(released_); }
  void release_front() { ++released_; }
  bool all_released() const { return all_posted() && released_ == posted_; }

 private:
  void reset(const RoundState& state, const Channel& channel, std::int64_t bytes,
             std::int64_t depth);
  void count_posted();
  std::int64_t slot(std::int64_t chunk) const { return chunk < depth_ ? chunk : chunk % depth_; }
  std::byte* buffer(std::int64_t chunk) const {
    return memory_ + (contiguous_ ? chunk : slot(chunk)) * chunk_;
  }

  MpiPort* port_ = nullptr;
  int peer_ = 0;
  int tag_ = 0;
  bool contiguous_ = false;
  std::byte* memory_ = nullptr;
  std::int64_t bytes_ = 0;
  std::int64_t chunk_ = 0;
  std::int64_t depth_ = 0;
  std::int64_t posted_bytes_ = 0;
  std::int64_t posted_ = 0;
  std::int64_t released_ = 0;
  std::vector<int> open_;  ///< For each buffer, whether MPI still has it.
};

}  // namespace ostraka::detail
