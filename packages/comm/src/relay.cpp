#include "relay.hpp"

#include <cstring>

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
  return !senders.empty() && std::ranges::all_of(senders, is_on_node) &&
         relay_slot_bytes(state, std::ssize(senders)) >= smallest_slot;
}

void Relay::begin(const RoundState& state, std::span<Sender> senders) {
  const SharedMemory setting = state.context.settings().shared_memory;
  senders_ = senders;
  slot_bytes_ = relay_slot_bytes(state, std::ssize(senders));
  fused_ = (setting == SharedMemory::automatic ? choice_.second_way() : setting == SharedMemory::cached) &&
           std::ranges::all_of(senders, [&](Sender& s) { return s.open_relay_ring(slot_bytes_); });
  start_ = Clock::now();
}

std::int64_t Relay::unpack(RoundState& state, std::int64_t offset, std::int64_t bytes,
                           std::span<const Arrival> terms) {
  if (fused_ && !std::ranges::all_of(senders_, &Sender::vacant_slot)) {
    state.short_of_room = true;
    if (!state.impatient) return 0;
    fused_ = false;
  }
  if (fused_) {
    const std::int64_t filled = offset % slot_bytes_;
    bytes = std::min(bytes, slot_bytes_ - filled);
    fused_ =
        state.run.payload->unpack_through(offset, bytes, terms, senders_[0].vacant_slot() + filled);
    const bool is_whole = filled + bytes == slot_bytes_ || offset + bytes == senders_[0].bytes();
    if (fused_ && is_whole) send_slot(state, filled + bytes);
  }
  if (!fused_) state.run.payload->unpack(0, offset, bytes, terms);
  return bytes;
}

void Relay::send_slot(RoundState& state, std::int64_t bytes) {
  for (Sender& other : senders_.subspan(1)) {
    std::memcpy(other.vacant_slot(), senders_[0].vacant_slot(), bytes);
  }
  for (Sender& sender : senders_) sender.send_slot(state, bytes);
}

void Relay::end() {
  const std::chrono::duration<double> time = Clock::now() - start_;
  choice_.record(time.count() / static_cast<double>(senders_[0].bytes()));
  senders_ = {};
}

}  // namespace ostraka::detail
