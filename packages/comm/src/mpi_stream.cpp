#include "mpi_stream.hpp"

#include <ostraka/sharding/error.hpp>

#include "mpi_support.hpp"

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
    // Depth is a luxury. Half of the pool stays for later requests, for which a peer may be
    // waiting.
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

void MpiStream::reset(const RoundState& state, int peer, std::int64_t bytes, std::int64_t depth) {
  comm_ = state.context.payload_comm();
  peer_ = peer;
  bytes_ = bytes;
  chunk_ = std::min(state.chunk_bytes, bytes);
  depth_ = depth;
  posted_bytes_ = posted_ = released_ = 0;
  requests_.assign(depth, MPI_REQUEST_NULL);
}

void MpiStream::open(const RoundState& state, int peer, std::int64_t bytes, const Lane& lane,
                     int stream) {
  reset(state, peer, bytes, lane.depth);
  contiguous_ = false;
  memory_ = lane.lease.data + stream * depth_ * chunk_;
}

void MpiStream::open(const RoundState& state, int peer, std::int64_t bytes, std::byte* contiguous) {
  const std::int64_t wanted = state.run.overlapped ? max_depth : contiguous_depth;
  reset(state, peer, bytes, std::min(count_chunks(bytes, state.chunk_bytes), wanted));
  contiguous_ = true;
  memory_ = contiguous;
}

void MpiStream::post_send(std::uint32_t note) {
  check_mpi(MPI_Isend(next_buffer(), static_cast<int>(next_bytes()), MPI_BYTE, peer_,
                      static_cast<int>(note), comm_, &request(posted_)),
            "MPI_Isend");
  posted_bytes_ += next_bytes();
  ++posted_;
}

void MpiStream::post_receive() {
  check_mpi(MPI_Irecv(next_buffer(), static_cast<int>(next_bytes()), MPI_BYTE, peer_, MPI_ANY_TAG,
                      comm_, &request(posted_)),
            "MPI_Irecv");
  posted_bytes_ += next_bytes();
  ++posted_;
}

bool MpiStream::front_sent() { return released_ < posted_ && has_completed(request(released_)); }

bool MpiStream::front_received(std::uint32_t& note) {
  if (released_ == posted_) return false;
  if (request(released_) == MPI_REQUEST_NULL) return true;
  MPI_Status status;
  int done = 0;
  const int code = MPI_Test(&request(released_), &done, &status);
  if (code != MPI_SUCCESS) {
    int error_class = 0;
    MPI_Error_class(code, &error_class);
    if (error_class == MPI_ERR_TRUNCATE) throw_size_mismatch(peer_);
    throw_mpi_error(code, "MPI_Test");
  }
  if (done == 0) return false;
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  if (bytes != front_bytes()) throw_size_mismatch(peer_);
  note = static_cast<std::uint32_t>(status.MPI_TAG);
  return true;
}

void MpiStream::abandon(bool receiving) noexcept {
  for (MPI_Request& open : requests_) {
    if (open == MPI_REQUEST_NULL) continue;
    if (receiving) MPI_Cancel(&open);
    MPI_Request_free(&open);
  }
}

void throw_size_mismatch(int peer) {
  throw CommError(name_ranks({peer}) + " sent a message of another size than expected, so it " +
                  "made another call or passed other arguments; OSTRAKA_CHECK=1 tells which");
}

}  // namespace ostraka::detail
