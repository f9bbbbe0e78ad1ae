#include "sender.hpp"

namespace ostraka::detail {
namespace {

// Below this, copying twice is quicker than waiting for the reader to finish.
constexpr std::int64_t smallest_loan = 8 << 10;
// A node of very many ranks has slots that are too small for long messages.
constexpr std::int64_t smallest_useful_slot = 2 << 10;

}  // namespace

Sender::Sender(Context& context, int peer, int index, std::int64_t expected_chunks)
    : link_(&context.link(peer)), peer_(peer), index_(index), route_(link_->ring_duel) {
  stream_.reserve(expected_chunks);
}

void Sender::begin(RoundState& state) {
  message_ = state.run.payload->outgoing(index_);
  offset_ = 0;
  packed_ = false;
  phase_ = Phase::queued;
  if (message_.bytes > 0) state.count(&Traffic::messages, peer_, 1);
}

bool Sender::advance(RoundState& state, bool earliest) {
  const Phase before = phase_;
  if (phase_ == Phase::queued && !choose_path(state)) return false;
  if (phase_ == Phase::lent && !watch_loan(state)) return phase_ != before;
  if (phase_ == Phase::needs_lane && !open_stream(state, earliest)) return phase_ != before;
  if (phase_ == Phase::ring) return fill_slot(state) || phase_ != before;
  if (phase_ == Phase::mpi) return advance_stream(state) || phase_ != before;
  return phase_ != before;
}

bool Sender::choose_path(RoundState& state) {
  if (link_->sends.serving != ticket_) return false;
  if (message_.bytes == 0) {
    ++link_->sends.serving;
    phase_ = Phase::done;
    return true;
  }
  Ring& ring = link_->outbox;
  if (!state.options.shared_memory || !ring) {
    phase_ = Phase::needs_lane;
    return true;
  }
  Ring::Slot* slot = ring.vacant();
  if (slot == nullptr) return false;

  if (message_.lendable && message_.bytes >= smallest_loan &&
      state.run.payload->lend({slot->data(), static_cast<std::size_t>(ring.capacity())})) {
    slot->loan.store(Ring::Loan::open, std::memory_order_relaxed);
    label(*slot, Ring::Content::loan);
    ring.push();
    loan_ = slot;
    offset_ = message_.bytes;
    phase_ = Phase::lent;
    return true;
  }
  const bool fits = state.form.unit <= ring.capacity() &&
                    (ring.capacity() >= smallest_useful_slot || message_.bytes <= ring.capacity());
  if (fits) route_.begin(state.context.settings().shared_memory, message_.bytes);
  phase_ = fits && !route_.by_mpi() ? Phase::ring : Phase::needs_lane;
  if (phase_ == Phase::needs_lane) {
    label(*slot, Ring::Content::by_mpi);
    ring.push();
  }
  return true;
}

bool Sender::watch_loan(RoundState& state) {
  if (!link_->outbox.drained()) return false;
  offset_ = 0;
  if (loan_->loan.load(std::memory_order_relaxed) == Ring::Loan::declined) {
    message_.lendable = false;
    phase_ = Phase::queued;
    return choose_path(state);
  }
  count_sent(state, message_.bytes);
  phase_ = Phase::done;
  return true;
}

bool Sender::fill_slot(RoundState& state) {
  Ring& ring = link_->outbox;
  Ring::Slot* slot = ring.vacant();
  if (slot == nullptr) return false;
  const std::int64_t bytes =
      std::min(state.whole_units(std::min(ring.capacity(), state.form.slot_bytes)),
               message_.bytes - offset_);
  const bool streaming = route_.stream_chunk(bytes);
  state.run.payload->pack(index_, offset_, bytes, slot->data(), streaming);
  if (streaming) state.run.payload->flush();
  label(*slot, Ring::Content::data);
  slot->chunk_bytes = bytes;
  ring.push();
  count_sent(state, bytes);
  if (offset_ == message_.bytes) phase_ = Phase::done;
  return true;
}

bool Sender::open_stream(RoundState& state, bool earliest) {
  if (message_.contiguous != nullptr) {
    stream_.open(state, peer_, message_.bytes, message_.contiguous);
  } else {
    if (!lane_.acquire(state, message_.bytes, 1, Workspace::Use::send, earliest)) return false;
    stream_.open(state, peer_, message_.bytes, lane_, 0);
  }
  phase_ = Phase::mpi;
  return true;
}

bool Sender::advance_stream(RoundState& state) {
  bool progressed = false;
  while (stream_.front_sent()) {
    stream_.release_front();
    progressed = true;
  }
  if (stream_.all_released()) {
    state.run.workspace->give_back(lane_.lease);
    phase_ = Phase::done;
  }
  if (!stream_.can_post()) return progressed;
  if (message_.contiguous != nullptr) {
    while (stream_.can_post()) commit(state);
  } else {
    state.run.payload->pack(index_, stream_.next_offset(), stream_.next_bytes(),
                            stream_.next_buffer(), false);
    packed_ = true;
    if (!state.options.batched) commit(state);
  }
  return true;
}

void Sender::commit(RoundState& state) {
  const std::int64_t bytes = stream_.next_bytes();
  stream_.post_send(message_.note);
  count_sent(state, bytes);
  packed_ = false;
}

void Sender::label(Ring::Slot& slot, Ring::Content content) const {
  slot.content = content;
  slot.note = message_.note;
  slot.message_bytes = message_.bytes;
}

void Sender::count_sent(RoundState& state, std::int64_t bytes) {
  state.count(&Traffic::bytes_sent, peer_, bytes);
  offset_ += bytes;
  if (offset_ == message_.bytes) ++link_->sends.serving;
}

void Sender::abandon() noexcept {
  if (phase_ == Phase::lent) loan_->loan.store(Ring::Loan::revoked);
  if (phase_ == Phase::mpi) stream_.abandon(false);
}

}  // namespace ostraka::detail
