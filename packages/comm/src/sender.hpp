#pragma once

#include "link.hpp"
#include "mpi_stream.hpp"

namespace ostraka::detail {

/// Carries one message to a peer, through a ring, as a loan or over MPI.
class Sender {
 public:
  Sender(Context& context, int peer, int index, std::int64_t expected_chunks);

  int peer() const { return peer_; }
  bool done() const { return phase_ == Phase::done; }
  std::int64_t bytes() const { return message_.bytes; }
  /// How much of the message has left the source, or needs no more work from this rank.
  std::int64_t bytes_handled() const { return offset_; }

  void take_ticket() { ticket_ = link_->sends.issued++; }
  void begin(RoundState& state);
  /// Packs at most one chunk, and says whether anything happened.
  bool advance(RoundState& state, bool earliest);
  /// Sends the chunk that `advance` packed, once the payload has been flushed.
  bool has_packed() const { return packed_; }
  void commit(RoundState& state);
  void end_round() { route_.end(); }
  void abandon() noexcept;

 private:
  enum class Phase { queued, lent, ring, needs_lane, mpi, done };

  bool choose_path(RoundState& state);
  bool watch_loan(RoundState& state);
  bool fill_slot(RoundState& state);
  bool open_stream(RoundState& state, bool earliest);
  bool advance_stream(RoundState& state);
  void label(Ring::Slot& slot, Ring::Content content) const;
  void count_sent(RoundState& state, std::int64_t bytes);

  Link* link_;
  int peer_;
  int index_;
  std::uint64_t ticket_ = 0;
  Phase phase_ = Phase::done;
  Message message_;
  std::int64_t offset_ = 0;
  RoutePicker route_;
  Ring::Slot* loan_ = nullptr;
  bool packed_ = false;
  Lane lane_;
  MpiStream stream_;
};

}  // namespace ostraka::detail
