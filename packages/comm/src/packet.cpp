#include "packet.hpp"

#include <algorithm>
#include <new>
#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail {
namespace {

constexpr std::size_t most_pooled_packets = 512;

Packets& packet_pool() {
  static auto* const pool = new Packets;
  return *pool;
}

}  // namespace

void Packet::reserve(std::int64_t content_bytes) {
  if (content_bytes <= capacity_) return;
  lines_.reset(new Line[1 + ceil_div(content_bytes, sizeof(Line))]);
  capacity_ = content_bytes;
}

Packets new_packet(int peer, const Envelope& envelope) {
  Packets& pool = packet_pool();
  if (pool.empty()) pool.emplace_back();
  Packet& packet = pool.front();
  packet.reserve(envelope.content_bytes);
  packet.peer = peer;
  new (&packet.envelope()) Envelope(envelope);
  Packets taken;
  taken.splice(taken.end(), pool, pool.begin());
  return taken;
}

void recycle(Packets& packets) {
  Packets& pool = packet_pool();
  if (pool.size() >= most_pooled_packets) return packets.clear();
  pool.splice(pool.begin(), packets);
}

void reserve_packets(std::size_t count) {
  Packets& pool = packet_pool();
  while (pool.size() < std::min(count, most_pooled_packets)) pool.emplace_back();
}

}  // namespace ostraka::detail
