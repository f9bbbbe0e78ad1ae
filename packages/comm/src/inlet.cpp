#include "inlet.hpp"

#include <ostraka/sharding/error.hpp>

#include "mpi_support.hpp"

namespace ostraka::detail {

Inlet::Inlet(Context& context, int peer, bool own, std::int64_t expected_chunks)
    : link_(own ? nullptr : &context.link(peer)), peer_(peer) {
  if (!own) stream_.reserve(expected_chunks);
}

void Inlet::begin(std::int64_t bytes) {
  remaining_ = bytes;
  available_ = is_own() ? bytes : 0;
  path_ = is_own() ? Path::own : Path::unknown;
}

bool Inlet::connect(RoundState& state, Arrival& arrival) {
  if (path_ != Path::unknown) return true;
  if (link_->receives.serving != ticket_) return false;
  if (remaining_ == 0) {
    end_turn();
    path_ = Path::own;
    return true;
  }
  Ring& ring = link_->inbox;
  if (!state.options.shared_memory || !ring) {
    path_ = Path::mpi;
    return true;
  }
  Ring::Slot* slot = ring.front();
  if (slot == nullptr) return false;
  if (slot->message_bytes != remaining_) throw_size_mismatch(peer_);
  arrival.note = slot->note;
  if (slot->content == Ring::Content::data) {
    path_ = Path::ring;
  } else if (slot->content == Ring::Content::by_mpi) {
    path_ = Path::mpi;
    ring.pop();
  } else if (state.run.payload->can_borrow({peer_, slot->note, nullptr, slot->data()})) {
    path_ = Path::loan;
    arrival.loan = slot->data();
    available_ = remaining_;
  } else {
    slot->loan.store(Ring::Loan::declined, std::memory_order_relaxed);
    ring.pop();
  }
  return path_ != Path::unknown;
}

void Inlet::post_receives() {
  while (stream_.can_post()) {
    stream_.post_receive();
    if (stream_.all_posted()) end_turn();
  }
}

std::int64_t Inlet::peek(Arrival& arrival) {
  if (path_ == Path::own || path_ == Path::loan) return available_;
  if (available_ == 0 && path_ == Path::ring) {
    Ring::Slot* slot = link_->inbox.front();
    if (slot == nullptr) return 0;
    next_ = slot->data();
    available_ = slot->chunk_bytes;
  } else if (available_ == 0) {
    if (!stream_.front_received(arrival.note)) return 0;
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
    return;
  }
  if (path_ == Path::mpi) {
    stream_.release_front();
    post_receives();
    return;
  }
  if (path_ == Path::loan && link_->inbox.front()->loan.load() == Ring::Loan::revoked) {
    throw CommError(name_ranks({peer_}) + " gave up before this rank had read its piece");
  }
  link_->inbox.pop();
  if (remaining_ == 0) end_turn();
}

void Inlet::abandon() noexcept {
  if (path_ == Path::mpi) stream_.abandon(true);
}

}  // namespace ostraka::detail
