#pragma once

#include "awaited.hpp"
#include "mpi_stream.hpp"

namespace ostraka::detail {

/// Carries one message to a peer: in a packet, through a ring, as a loan or in chunks over MPI.
class Sender {
 public:
  /// Makes it the channel's next message. `number` is the payload's for it.
  void attach(Channel& channel, int number, std::int64_t expected_chunks);

  Link& link() const { return *channel_->link; }
  Dependency message() const { return {channel_, index_}; }
  bool done() const { return phase_ == Phase::done; }
  bool needs_lane() const { return phase_ == Phase::needs_lane; }
  std::int64_t bytes() const { return message_.bytes; }
  /// How much of the message has left the source, or needs no more work from this rank.
  std::int64_t bytes_handled() const { return offset_; }

  void begin(RoundState& state);
  /// Packs at most one chunk, and says whether anything happened.
  bool advance(RoundState& state, bool earliest);
  /// Sends the chunk that `advance` packed, once the payload has been flushed.
  bool has_packed() const { return packed_; }
  void commit(RoundState& state);
  void end_round() { route_.end(); }
  void abandon() noexcept;

  /// For a `Relay`, which fills the slots itself. False if the outbox has no room.
  bool open_relay_ring(std::int64_t slot_bytes);
  bool prefers_streaming(const RoundState& state) const {
    return route_.prefers_streaming(state.context.settings().shared_memory, message_.bytes);
  }
  std::byte* vacant_slot() { return ring_.vacant(); }
  void send_slot(RoundState& state, std::int64_t bytes);

 private:
  enum class Phase { queued, lent, ring, needs_lane, mpi, done };
  enum class Attempt { sent, no_room, unsuitable };

  Envelope envelope(Envelope::Kind kind, std::int64_t content_bytes = 0) const;
  /// `write`, if given, fills in the content.
  template <class... Write>
  void post(const Envelope& envelope, const Write&... write) {
    link().endpoint.send(link(), envelope, channel_->unsent_packets, write...);
  }

  bool choose_path(RoundState& state);
  void enclose(RoundState& state);
  Attempt lend(RoundState& state);
  Attempt open_ring(RoundState& state);
  bool take_ring(std::int64_t slots, std::int64_t chunk_bytes);
  Envelope ring_envelope(Envelope::Kind kind, std::int64_t content_bytes = 0) const;
  bool watch_loan(RoundState& state);
  bool fill_slot(RoundState& state);
  bool open_stream(RoundState& state, bool earliest);
  bool advance_stream(RoundState& state);
  void count_sent(RoundState& state, std::int64_t bytes);

  Channel* channel_ = nullptr;
  std::uint32_t index_ = 0;
  int number_ = 0;
  Phase phase_ = Phase::done;
  Message message_;
  std::int64_t offset_ = 0;
  RoutePicker route_;
  Lease ring_memory_;
  Ring ring_;
  bool packed_ = false;
  Lane lane_;
  MpiStream stream_;
};

}  // namespace ostraka::detail
