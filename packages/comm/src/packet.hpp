// Every message between two ranks starts with a packet, and a short one is nothing else.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <string_view>

namespace ostraka::detail {

enum Direction : std::uint8_t { outward, inward };

struct Envelope {
  enum class Kind : std::uint8_t {
    // A message of a transfer. The sender alone chooses how it comes.
    enclosed,  ///< In this packet.
    by_mpi,    ///< In chunks that follow.
    in_ring,   ///< Through a ring in the sender's outbox.
    lent,      ///< The packet holds `Loan`s, and the ring only takes the answer.
    // What ranks tell each other when something is wrong.
    failed,
    diverged,
    probe,
    closed,  ///< The message that a probe asked for has been sent, or was empty.
    taken    ///< Nothing keeps the receiver from the message that a probe asked about.
  };

  bool is_message() const { return kind <= Kind::lent; }

  std::uint64_t ticket = 0;  ///< Counts the transfers in one direction between two ranks.
  std::uint64_t fingerprint = 0;
  std::int64_t message_bytes = 0;
  std::uint32_t index = 0;  ///< Counts the transfer's messages to that rank.
  std::uint32_t format = 0;
  std::int32_t content_bytes = 0;
  std::int32_t chunk_bytes = 0;
  std::int32_t ring_offset = 0;
  std::uint8_t ring_slots = 0;
  Kind kind = Kind::enclosed;
};

/// An envelope and its content, which follow each other in memory as they do on the wire.
class Packet {
 public:
  /// What every packet has room for.
  static constexpr std::int64_t usual_capacity = 8 << 10;

  Packet() { reserve(usual_capacity); }

  Envelope& envelope() const { return *reinterpret_cast<Envelope*>(content() - sizeof(Envelope)); }
  std::byte* content() const { return reinterpret_cast<std::byte*>(lines_.get() + 1); }
  int wire_bytes() const { return static_cast<int>(sizeof(Envelope)) + envelope().content_bytes; }
  /// The content from `offset` on.
  std::string_view text(std::size_t offset = 0) const {
    return {reinterpret_cast<const char*>(content()) + offset, envelope().content_bytes - offset};
  }

  /// Loses the content if it has to grow.
  void reserve(std::int64_t content_bytes);

  int peer = 0;

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  std::unique_ptr<Line[]> lines_;
  std::int64_t capacity_ = 0;
};

/// Packets pass from list to list, and at last back to a pool, without any allocation.
using Packets = std::list<Packet>;

/// A list of one packet with this envelope, whose content is still to be written.
Packets new_packet(int peer, const Envelope& envelope);
/// Empties the list.
void recycle(Packets& packets);
/// Makes sure that the pool has this many, up to a bound.
void reserve_packets(std::size_t count);

}  // namespace ostraka::detail
