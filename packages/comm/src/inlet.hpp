#pragma once

#include "awaited.hpp"
#include "mpi_stream.hpp"

namespace ostraka::detail {

/// One term of a receive, read range by range from wherever its sender put it.
class Inlet {
 public:
  enum class Path { unknown, own, enclosed, loan, ring, mpi };

  /// Without a channel, the term is this rank's and no message comes.
  void attach(Channel* channel, int peer, std::int64_t expected_chunks);

  int peer() const { return peer_; }
  Path path() const { return path_; }
  bool is_own() const { return channel_ == nullptr; }
  Dependency message() const { return {channel_, index_}; }
  bool needs_packet() const { return path_ != Path::own && !has_envelope_; }
  /// Whether this rank is waiting for the peer to send.
  bool is_silent() const { return path_ != Path::own && available_ == 0; }
  std::int64_t bytes() const { return remaining_; }

  /// `bytes` is negative if the sender announces it.
  void begin(const RoundState& state, std::int64_t bytes);
  /// Finds out the path, once its sender has chosen.
  bool connect(RoundState& state, Arrival& arrival);

  MpiStream& stream() { return stream_; }
  const Channel& channel() const { return *channel_; }
  void post_receives();

  /// Points `arrival` at the next bytes and says how many there are, or zero while none have come.
  std::int64_t peek(RoundState& state, Arrival& arrival);
  void consume(const RoundState& state, std::int64_t bytes);

 private:
  bool receive_packet();
  bool read_envelope(RoundState& state, Arrival& arrival);
  bool borrow(Arrival& arrival);
  void finish_loan();

  Channel* channel_ = nullptr;
  std::uint32_t index_ = 0;
  int peer_ = 0;
  Path path_ = Path::own;
  bool has_envelope_ = false;
  std::int64_t remaining_ = 0;
  std::int64_t available_ = 0;  ///< In the current chunk, from `next_`.
  const std::byte* next_ = nullptr;
  Packet packet_;
  Ring ring_;
  std::vector<std::shared_ptr<SharedSegment>> borrowed_;
  MpiStream stream_;
};

}  // namespace ostraka::detail
