#include "outbox.hpp"

#include <algorithm>
#include <bit>

namespace ostraka::detail {
namespace {

// One thread fills rings of 512 KiB at most; the rest is for ranks with many.
constexpr std::int64_t largest_outbox = 4 << 20;
constexpr std::int64_t smallest_outbox = 4 << 10;
constexpr std::size_t expected_rings = 512;

/// The queue takes about an eighth of an outbox.
std::int64_t queue_slots(std::int64_t outbox_bytes) {
  constexpr std::uint64_t most = 64;
  const std::uint64_t slots = outbox_bytes / 8 / sizeof(PacketQueue::Slot);
  return static_cast<std::int64_t>(std::bit_floor(std::clamp<std::uint64_t>(slots, 2, most)));
}

std::int64_t queue_bytes(const SharedSegment& segment) {
  return PacketQueue::bytes_for(queue_slots(segment.name().bytes));
}

}  // namespace

std::shared_ptr<Outbox> Outbox::of_process(std::int64_t node_budget, int node_ranks) {
  static auto* const latest = new std::weak_ptr<Outbox>;
  // A communicator may hold only some of the node's ranks.
  static int most_node_ranks = 1;
  most_node_ranks = std::max(most_node_ranks, node_ranks);
  const std::int64_t share = std::min(node_budget / most_node_ranks, largest_outbox);
  if (share < smallest_outbox) return nullptr;

  std::shared_ptr<Outbox> outbox = latest->lock();
  if (outbox && !outbox->retired_ && outbox->node_budget_ == node_budget &&
      outbox->segment_->name().bytes <= share) {
    return outbox;
  }
  auto segment = SharedSegment::create(share / smallest_outbox * smallest_outbox);
  if (!segment || !segment->reserve_pages()) return nullptr;
  *latest = outbox = std::make_shared<Outbox>(std::move(segment), node_budget);
  return outbox;
}

PacketQueue Outbox::queue_in(const SharedSegment& segment) {
  return {segment.data(), queue_slots(segment.name().bytes)};
}

Outbox::Outbox(std::shared_ptr<SharedSegment> segment, std::int64_t node_budget)
    : segment_(std::move(segment)),
      node_budget_(node_budget),
      queue_(queue_in(*segment_)),
      room_(segment_->name().bytes - queue_bytes(*segment_)),
      free_(segment_->data() + queue_bytes(*segment_), room_) {
  unread_.reserve(expected_rings);
}

Lease Outbox::take(std::int64_t bytes) {
  // Looking at a ring takes a cache line from its reader, which a short message would feel.
  constexpr std::size_t few_rings = 8;
  constexpr std::int64_t short_ring_bytes = 32 << 10;
  if (unread_.size() < few_rings && bytes <= short_ring_bytes) {
    if (const Lease lease = free_.take(bytes); lease.data != nullptr) return lease;
  }
  reclaim();
  return free_.take(bytes);
}

void Outbox::reclaim() {
  std::erase_if(unread_, [&](const UnreadRing& unread) {
    const bool drained = unread.ring.drained();
    if (drained) free_.give_back(unread.lease);
    return drained;
  });
}

void Outbox::add_user() {
  if (users_++ == 0 && !has_pages_) has_pages_ = segment_->reserve_pages();
}

void Outbox::remove_user() {
  if (--users_ == 0) free_pages();
}

void Outbox::free_pages() {
  reclaim();
  for (const Lease& gap : free_.gaps()) segment_->free_pages(gap.data, gap.bytes);
  has_pages_ = false;
}

}  // namespace ostraka::detail
