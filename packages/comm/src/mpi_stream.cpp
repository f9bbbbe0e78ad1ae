#include "mpi_stream.hpp"

namespace ostraka::detail {
namespace {

// Enough to pack one chunk while others travel, and few enough to stay in the cache.
constexpr std::int64_t pipeline_depth = 3;
constexpr std::int64_t contiguous_depth = 8;

std::int64_t count_chunks(std::int64_t bytes, std::int64_t chunk) {
  return bytes <= chunk ? 1 : (bytes + chunk - 1) / chunk;
}

}  // namespace

bool Lane::acquire(const RoundState& state, std::int64_t message_bytes, int streams,
                   Workspace::Use use, bool earliest) {
  Workspace& workspace = *state.run.workspace;
  const std::int64_t row = std::min(state.chunk_bytes, message_bytes) * streams;
  depth = count_chunks(message_bytes, state.chunk_bytes);
  if (depth > 1) {
    // Chunks beyond the first leave half of the pool to later requests, which a peer may need.
    const std::int64_t spare = workspace.free_pool_bytes() - workspace.pool_bytes() / 2;
    const std::int64_t fair = workspace.pool_bytes() / 2 / state.messages * streams / row;
    const std::int64_t wanted = state.run.overlapped ? MpiStream::max_depth : pipeline_depth;
    depth = std::min({depth, wanted, std::max<std::int64_t>(fair, 2), spare / row});
    depth = std::max<std::int64_t>(depth, 1);
  }
  for (; depth > 1; depth /= 2) {
    lease = workspace.take(depth * row);
    if (lease.data != nullptr) return true;
  }
  lease = earliest ? workspace.take_as_earliest(row, use) : workspace.take(row);
  return lease.data != nullptr;
}

void MpiStream::reset(const RoundState& state, const Channel& channel, std::int64_t bytes,
                      std::int64_t depth) {
  port_ = &state.context.endpoint().port();
  peer_ = channel.link->peer;
  tag_ = port_->chunk_tag(channel.ticket, channel.fingerprint);
  bytes_ = bytes;
  chunk_ = std::min(state.chunk_bytes, bytes);
  depth_ = depth;
  posted_bytes_ = posted_ = released_ = 0;
  open_.assign(depth, 0);
}

void MpiStream::open(const RoundState& state, const Channel& channel, std::int64_t bytes,
                     const Lane& lane, int stream) {
  reset(state, channel, bytes, lane.depth);
  contiguous_ = false;
  memory_ = lane.lease.data + stream * depth_ * chunk_;
}

void MpiStream::open(const RoundState& state, const Channel& channel, std::int64_t bytes,
                     std::byte* contiguous) {
  const std::int64_t wanted = state.run.overlapped ? max_depth : contiguous_depth;
  reset(state, channel, bytes, std::min(count_chunks(bytes, state.chunk_bytes), wanted));
  contiguous_ = true;
  memory_ = contiguous;
}

void MpiStream::post_send() {
  port_->send_chunk(next_buffer(), next_bytes(), peer_, tag_, open_[slot(posted_)]);
  count_posted();
}

void MpiStream::post_receive() {
  port_->receive_chunk(next_buffer(), next_bytes(), peer_, tag_, open_[slot(posted_)]);
  count_posted();
}

void MpiStream::count_posted() {
  posted_bytes_ += next_bytes();
  ++posted_;
}

bool MpiStream::front_done() {
  if (released_ == posted_) return false;
  const int& open = open_[slot(released_)];
  if (open > 0) port_->test_requests();
  return open == 0;
}

}  // namespace ostraka::detail
