#include "packet.hpp"

#include <algorithm>
#include <new>
#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail {
namespace {

constexpr std::size_t most_pooled_packets = 512;
constexpr std::align_val_t line_alignment{64};

}  // namespace

Packet::Head* Packet::allocate(std::int64_t capacity) {
  const std::int64_t lines = ceil_div(std::max(capacity, usual_capacity), sizeof(Head));
  void* memory = ::operator new((1 + lines) * sizeof(Head), line_alignment);
  return new (memory) Head{nullptr, static_cast<std::int32_t>(lines), 0, {}};
}

void Packet::recycle(Head* head) noexcept {
  if (pooled >= most_pooled_packets) return ::operator delete(head, line_alignment);
  head->next = std::exchange(pool, head);
  ++pooled;
}

void Packet::reserve(std::size_t count) {
  while (pooled < std::min(count, most_pooled_packets)) recycle(allocate(usual_capacity));
}

Packet::Packet(int peer, const Envelope& envelope) {
  if (pool != nullptr) {
    head_ = std::exchange(pool, pool->next);
    --pooled;
  }
  if (head_ == nullptr || head_->lines * std::int64_t{sizeof(Head)} < envelope.content_bytes) {
    ::operator delete(head_, line_alignment);
    head_ = allocate(envelope.content_bytes);
  }
  head_->peer = peer;
  head_->envelope = envelope;
}

void PacketList::insert_by_ticket(Packet packet) {
  const std::uint64_t ticket = packet.envelope().ticket;
  Head* before = !empty() && last_->envelope.ticket <= ticket ? last_ : nullptr;
  while (following(before) != nullptr && following(before)->envelope.ticket <= ticket) {
    before = following(before);
  }
  insert_after(before, std::move(packet));
}

Packet PacketList::take_message(std::uint32_t index) {
  Head* before = nullptr;
  while (following(before) != nullptr && following(before)->envelope.index != index) {
    before = following(before);
  }
  return take_after(before);
}

}  // namespace ostraka::detail
