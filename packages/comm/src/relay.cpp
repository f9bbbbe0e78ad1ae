#include "relay.hpp"

namespace ostraka::detail {
namespace {

/// The reduction's own senders get half of the outbox.
std::int64_t relay_slot_bytes(const RoundState& state, std::int64_t rings) {
  const std::int64_t share = state.context.endpoint().outbox()->room() / (2 * rings);
  return state.whole_units(std::min(Ring::slot_in(share), state.form.slot_bytes));
}

}  // namespace

bool Relay::suits(const RoundState& state, std::span<const Sender> senders) {
  constexpr std::int64_t smallest_slot = 16 << 10;
  const auto is_on_node = [&](const Sender& sender) { return state.is_on_node(sender.link()); };
  return !senders.empty() && senders.size() <= most_rings &&
         std::ranges::all_of(senders, is_on_node) &&
         relay_slot_bytes(state, std::ssize(senders)) >= smallest_slot;
}

void Relay::begin(const RoundState& state, std::span<Sender> senders) {
  const SharedMemory setting = state.context.settings().shared_memory;
  senders_ = senders;
  slot_bytes_ = relay_slot_bytes(state, std::ssize(senders));
  fused_ = (setting == SharedMemory::cached || choice_.second_way()) && take_memory(state);
  start_ = Clock::now();
}

bool Relay::take_memory(const RoundState& state) {
  for (std::size_t i = 0; i < senders_.size(); ++i) {
    slots_[i].streaming = senders_[i].prefers_streaming(state);
  }
  if (slots_[0].streaming) {
    scratch_ = state.run.workspace->take(slot_bytes_);
    if (scratch_.data == nullptr) return false;
  }
  return std::ranges::all_of(senders_, [&](Sender& s) { return s.open_relay_ring(slot_bytes_); });
}

std::int64_t Relay::unpack(RoundState& state, std::int64_t offset, std::int64_t bytes,
                           std::span<const Arrival> terms) {
  if (fused_ && !std::ranges::all_of(senders_, &Sender::vacant_slot)) {
    state.short_of_room = true;
    if (!state.impatient) return 0;
    fused_ = false;
  }
  if (fused_) {
    bytes = std::min(bytes, slot_bytes_ - offset % slot_bytes_);
    fused_ = unpack_into_slots(state, offset, bytes, terms);
  }
  if (!fused_) state.run.payload->unpack(0, offset, bytes, terms);
  return bytes;
}

bool Relay::unpack_into_slots(RoundState& state, std::int64_t offset, std::int64_t bytes,
                              std::span<const Arrival> terms) {
  const std::int64_t filled = offset % slot_bytes_;
  const std::span<RingSlot> slots = std::span(slots_).first(senders_.size());
  for (std::size_t i = 0; i < slots.size(); ++i) slots[i].data = senders_[i].vacant_slot() + filled;
  // A slot that goes through the cache can stand in for the scratch.
  const bool has_scratch = scratch_.data != nullptr;
  if (!state.run.payload->unpack_through(offset, bytes, terms,
                                         has_scratch ? scratch_.data : slots[0].data,
                                         slots.subspan(has_scratch ? 0 : 1))) {
    return false;
  }
  if (filled + bytes < slot_bytes_ && offset + bytes < senders_[0].bytes()) return true;
  if (std::ranges::any_of(slots, &RingSlot::streaming)) state.run.payload->flush();
  for (Sender& sender : senders_) sender.send_slot(state, filled + bytes);
  return true;
}

void Relay::end(const RoundState& state) {
  if (scratch_.data != nullptr) state.run.workspace->give_back(scratch_);
  const std::chrono::duration<double> time = Clock::now() - start_;
  choice_.record(time.count() / static_cast<double>(senders_[0].bytes()));
  senders_ = {};
}

}  // namespace ostraka::detail
