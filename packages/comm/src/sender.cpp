#include "sender.hpp"

#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail {
namespace {

// Below this, copying twice is quicker than waiting for the reader to finish.
constexpr std::int64_t smallest_loan = 8 << 10;
// Smaller chunks cost more in signalling than MPI does.
constexpr std::int64_t smallest_useful_slot = 1 << 10;
// Many messages take turns with rings of this size, rather than all at once with tiny ones.
constexpr std::int64_t good_ring_bytes = 48 << 10;
constexpr std::size_t most_packets_under_way = 256;

}  // namespace

void Sender::attach(Channel& channel, int number, std::int64_t expected_chunks) {
  channel_ = &channel;
  index_ = channel.messages++;
  number_ = number;
  route_.attach(channel.link->ring_choice);
  stream_.reserve(expected_chunks);
}

void Sender::begin(RoundState& state) {
  message_ = state.run.payload->outgoing(number_);
  offset_ = 0;
  packed_ = false;
  phase_ = message_.bytes > 0 || state.form.announces_sizes ? Phase::queued : Phase::done;
  if (message_.bytes > 0) state.count(&Traffic::messages, link().peer, 1);
}

bool Sender::advance(RoundState& state, bool earliest) {
  const Phase before = phase_;
  if (phase_ == Phase::ring) return fill_slot(state);
  if (phase_ == Phase::lent) return watch_loan(state);
  if (phase_ == Phase::queued && !choose_path(state)) return false;
  if (phase_ == Phase::needs_lane && !open_stream(state, earliest)) return phase_ != before;
  if (phase_ == Phase::mpi) return advance_stream(state) || phase_ != before;
  return phase_ != before;
}

Envelope Sender::envelope(Envelope::Kind kind, std::int64_t content_bytes) const {
  return {.ticket = channel_->ticket,
          .fingerprint = channel_->fingerprint,
          .message_bytes = message_.bytes,
          .index = index_,
          .format = message_.format,
          .content_bytes = static_cast<std::int32_t>(content_bytes),
          .kind = kind};
}

bool Sender::choose_path(RoundState& state) {
  const bool on_node = state.is_on_node(link());
  if (message_.bytes == 0 || (on_node && message_.bytes <= PacketQueue::capacity)) {
    enclose(state);
    return true;
  }
  Attempt attempt = on_node ? lend(state) : Attempt::unsuitable;
  if (on_node && attempt == Attempt::unsuitable) attempt = open_ring(state);
  if (attempt == Attempt::sent) return true;

  const bool crowded = link().endpoint.port().packets_under_way() >= most_packets_under_way;
  if ((attempt == Attempt::no_room || crowded) && !state.impatient) {
    state.short_of_room = true;
    return false;
  }
  if (state.encloses(message_.bytes)) {
    enclose(state);
    return true;
  }
  Envelope notice = envelope(Envelope::Kind::by_mpi);
  notice.chunk_bytes = static_cast<std::int32_t>(state.chunk_bytes);
  post(notice);
  phase_ = Phase::needs_lane;
  return true;
}

void Sender::enclose(RoundState& state) {
  post(envelope(Envelope::Kind::enclosed, message_.bytes), [&](std::byte* content) {
    if (message_.bytes > 0) state.run.payload->pack(number_, 0, message_.bytes, content, false);
  });
  count_sent(state, message_.bytes);
  phase_ = Phase::done;
}

bool Sender::take_ring(std::int64_t slots, std::int64_t chunk_bytes) {
  ring_memory_ = link().endpoint.outbox()->take(Ring::bytes_for(slots, chunk_bytes));
  if (ring_memory_.data == nullptr) return false;
  ring_ = Ring(ring_memory_.data, slots, chunk_bytes);
  ring_.clear();
  return true;
}

Envelope Sender::ring_envelope(Envelope::Kind kind, std::int64_t content_bytes) const {
  Envelope notice = envelope(kind, content_bytes);
  notice.ring_offset =
      static_cast<std::int32_t>(ring_memory_.data - link().endpoint.outbox()->segment().data());
  notice.ring_slots = static_cast<std::uint8_t>(ring_.slots());
  notice.chunk_bytes = static_cast<std::int32_t>(ring_.chunk_bytes());
  return notice;
}

Sender::Attempt Sender::lend(RoundState& state) {
  const std::int64_t loan_bytes = message_.loans * std::int64_t{sizeof(Loan)};
  if (loan_bytes == 0 || loan_bytes > Packet::usual_capacity || message_.bytes < smallest_loan ||
      link().endpoint.outbox()->room() == 0) {
    return Attempt::unsuitable;
  }
  if (!take_ring(0, 0)) return Attempt::no_room;
  ring_.push();
  post(ring_envelope(Envelope::Kind::lent, loan_bytes), [&](std::byte* content) {
    state.run.payload->lend(
        {reinterpret_cast<Loan*>(content), static_cast<std::size_t>(message_.loans)});
  });
  offset_ = message_.bytes;
  phase_ = Phase::lent;
  return Attempt::sent;
}

bool Sender::watch_loan(RoundState& state) {
  if (!ring_.drained()) return false;
  const bool declined = ring_.answer().load(std::memory_order_relaxed) == Ring::Answer::declined;
  link().endpoint.outbox()->give_back(ring_memory_, ring_);
  offset_ = message_.loans = 0;
  phase_ = declined ? Phase::queued : Phase::done;
  if (!declined) count_sent(state, message_.bytes);
  return true;
}

Sender::Attempt Sender::open_ring(RoundState& state) {
  // The terms of a reduction are read side by side, so their rings cannot take turns.
  const std::int64_t room = link().endpoint.outbox()->room();
  const std::int64_t least = state.form.terms > 1 ? 0 : std::min(room, good_ring_bytes);
  const std::int64_t slot = Ring::slot_in(std::max(room / std::max(state.sends_on_node, 1), least));
  const bool fits_whole = Ring::slot_stride(message_.bytes) <= slot * Ring::most_slots;
  if (!fits_whole && slot < std::max(smallest_useful_slot, state.form.unit)) {
    return Attempt::unsuitable;
  }
  const bool one_chunk = fits_whole && message_.bytes <= state.form.slot_bytes;
  const std::int64_t chunk =
      one_chunk ? message_.bytes : state.whole_units(std::min(slot, state.form.slot_bytes));
  const std::int64_t slots = std::min(Ring::most_slots, ceil_div(message_.bytes, chunk));
  if (Ring::bytes_for(slots, chunk) > room) return Attempt::unsuitable;

  const SharedMemory setting = state.context.settings().shared_memory;
  const bool by_mpi = route_.prefers_mpi(setting, message_.bytes);
  if (!by_mpi && !take_ring(slots, chunk)) return Attempt::no_room;
  route_.begin(setting, message_.bytes);
  if (by_mpi) return Attempt::unsuitable;
  phase_ = Phase::ring;
  fill_slot(state);
  return Attempt::sent;
}

bool Sender::open_relay_ring(std::int64_t slot_bytes) {
  if (!take_ring(Ring::most_slots, slot_bytes)) return false;
  phase_ = Phase::ring;
  return true;
}

bool Sender::fill_slot(RoundState& state) {
  std::byte* slot = ring_.vacant();
  if (slot == nullptr) return false;
  const std::int64_t bytes = std::min(ring_.chunk_bytes(), message_.bytes - offset_);
  const bool streaming = route_.stream_chunk(bytes);
  state.run.payload->pack(number_, offset_, bytes, slot, streaming);
  if (streaming) state.run.payload->flush();
  send_slot(state, bytes);
  return true;
}

void Sender::send_slot(RoundState& state, std::int64_t bytes) {
  ring_.push();
  if (offset_ == 0) post(ring_envelope(Envelope::Kind::in_ring));
  count_sent(state, bytes);
  if (offset_ < message_.bytes) return;
  link().endpoint.outbox()->give_back(ring_memory_, ring_);
  phase_ = Phase::done;
}

bool Sender::open_stream(RoundState& state, bool earliest) {
  if (message_.contiguous != nullptr) {
    stream_.open(state, *channel_, message_.bytes, message_.contiguous);
  } else {
    if (!lane_.acquire(state, message_.bytes, 1, Workspace::Use::send, earliest)) return false;
    stream_.open(state, *channel_, message_.bytes, lane_, 0);
  }
  phase_ = Phase::mpi;
  return true;
}

bool Sender::advance_stream(RoundState& state) {
  bool progressed = false;
  while (stream_.front_done()) {
    stream_.release_front();
    progressed = true;
  }
  if (stream_.all_released()) {
    if (lane_.lease.data != nullptr) state.run.workspace->give_back(lane_.lease);
    phase_ = Phase::done;
  }
  if (!stream_.can_post()) return progressed;
  if (message_.contiguous != nullptr) {
    while (stream_.can_post()) commit(state);
  } else {
    state.run.payload->pack(number_, stream_.next_offset(), stream_.next_bytes(),
                            stream_.next_buffer(), false);
    packed_ = true;
    if (!state.options.batched) commit(state);
  }
  return true;
}

void Sender::commit(RoundState& state) {
  const std::int64_t bytes = stream_.next_bytes();
  stream_.post_send();
  count_sent(state, bytes);
  packed_ = false;
}

void Sender::count_sent(RoundState& state, std::int64_t bytes) {
  state.count(&Traffic::bytes_sent, link().peer, bytes);
  offset_ += bytes;
}

void Sender::abandon() noexcept {
  if (phase_ == Phase::lent) ring_.answer().store(Ring::Answer::revoked);
}

}  // namespace ostraka::detail
