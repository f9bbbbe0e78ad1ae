#include "inlet.hpp"

#include <ostraka/sharding/error.hpp>

#include "mpi_support.hpp"

namespace ostraka::detail {
namespace {

[[noreturn]] void throw_revoked(Link& lender) {
  // The lender's reason follows by MPI.
  constexpr double patience_seconds = 1;
  Endpoint& endpoint = lender.endpoint;
  const double deadline = MPI_Wtime() + patience_seconds;
  while (endpoint.trouble().empty() && MPI_Wtime() < deadline) endpoint.drain();
  endpoint.report(name_ranks({lender.peer}) + " gave up before this rank had read its piece");
  throw CommError(endpoint.trouble());
}

}  // namespace

void Inlet::attach(Channel* channel, int peer, std::int64_t expected_chunks) {
  constexpr std::size_t expected_loans = 8;
  channel_ = channel;
  index_ = is_own() ? 0 : channel->messages++;
  peer_ = peer;
  if (is_own()) return;
  stream_.reserve(expected_chunks);
  if (channel->link->endpoint.outbox()) borrowed_.reserve(expected_loans);
}

void Inlet::begin(const RoundState& state, std::int64_t bytes) {
  remaining_ = bytes;
  available_ = is_own() ? bytes : 0;
  has_envelope_ = false;
  path_ = is_own() || bytes == 0 ? Path::own : Path::unknown;
  // Where the sender has no choice, receives can be posted before it has started.
  if (path_ == Path::unknown && bytes > 0 && !state.is_on_node(*channel_->link) &&
      !state.encloses(bytes)) {
    path_ = Path::mpi;
  }
}

bool Inlet::connect(RoundState& state, Arrival& arrival) {
  return path_ != Path::unknown || read_envelope(state, arrival);
}

bool Inlet::receive_packet() {
  Link& link = *channel_->link;
  // A packet that found the node's queue full is taken once the rank is idle.
  while (!(packet_ = channel_->packets.take_message(index_))) {
    if (!(link.outbox ? link.endpoint.receive_from_node() : link.endpoint.receive_by_mpi())) {
      return false;
    }
  }
  return true;
}

bool Inlet::read_envelope(RoundState& state, Arrival& arrival) {
  if (!receive_packet()) return false;
  Link& link = *channel_->link;
  const Envelope envelope = packet_.envelope();
  if (remaining_ < 0) remaining_ = envelope.message_bytes;
  const bool by_mpi = envelope.kind == Envelope::Kind::by_mpi;
  if (envelope.message_bytes != remaining_ ||
      (by_mpi ? envelope.chunk_bytes != state.chunk_bytes : path_ == Path::mpi)) {
    link.report_mismatch();
    throw CommError(link.endpoint.trouble());
  }
  arrival.format = envelope.format;
  if (envelope.kind == Envelope::Kind::in_ring || envelope.kind == Envelope::Kind::lent) {
    ring_ =
        Ring(link.outbox->data() + envelope.ring_offset, envelope.ring_slots, envelope.chunk_bytes);
  }
  if (envelope.kind == Envelope::Kind::lent) {
    has_envelope_ = borrow(arrival);
    return has_envelope_;
  }
  has_envelope_ = true;
  if (envelope.kind == Envelope::Kind::enclosed && remaining_ > 0) {
    path_ = Path::enclosed;
    next_ = packet_.content();
    available_ = remaining_;
    return true;
  }
  path_ = by_mpi ? Path::mpi : remaining_ > 0 ? Path::ring : Path::own;
  packet_ = {};
  return true;
}

bool Inlet::borrow(Arrival& arrival) {
  const std::span loans(reinterpret_cast<Loan*>(packet_.content()),
                        packet_.envelope().content_bytes / sizeof(Loan));
  for (Loan& loan : loans) {
    borrowed_.push_back(SharedSegment::map(loan.segment, SharedSegment::Access::read));
    if (!borrowed_.back()) {
      // The sender then sends it another way.
      ring_.answer().store(Ring::Answer::declined, std::memory_order_relaxed);
      finish_loan();
      return false;
    }
    loan.data = borrowed_.back()->data() + loan.offset;
  }
  arrival.loans = loans.data();
  path_ = Path::loan;
  available_ = remaining_;
  return true;
}

void Inlet::finish_loan() {
  ring_.pop();
  borrowed_.clear();
  packet_ = {};
}

void Inlet::post_receives() {
  while (stream_.can_post()) stream_.post_receive();
}

std::int64_t Inlet::peek(RoundState& state, Arrival& arrival) {
  if (path_ == Path::own || path_ == Path::loan) return available_;
  if (available_ == 0 && path_ == Path::ring) {
    next_ = ring_.front();
    if (next_ == nullptr) return 0;
    available_ = std::min(ring_.chunk_bytes(), remaining_);
  } else if (available_ == 0) {
    if (!(has_envelope_ || read_envelope(state, arrival)) || !stream_.front_done()) return 0;
    next_ = stream_.front_buffer();
    available_ = stream_.front_bytes();
  }
  arrival.data = next_;
  return available_;
}

void Inlet::consume(const RoundState& state, std::int64_t bytes) {
  remaining_ -= bytes;
  available_ -= bytes;
  if (path_ == Path::own) return;
  state.count(&Traffic::bytes_received, peer_, bytes);
  if (available_ > 0) {
    if (path_ != Path::loan) next_ += bytes;
  } else if (path_ == Path::enclosed) {
    packet_ = {};
  } else if (path_ == Path::ring) {
    ring_.pop();
  } else if (path_ == Path::mpi) {
    stream_.release_front();
    post_receives();
  } else {
    // The piece must have been read before the answer is, also where loads pass each other.
    std::atomic_thread_fence(std::memory_order_acquire);
    if (ring_.answer().load() == Ring::Answer::revoked) throw_revoked(*channel_->link);
    finish_loan();
  }
}

}  // namespace ostraka::detail
