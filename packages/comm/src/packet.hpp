// Every message between two ranks starts with a packet, and a short one is nothing else.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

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

/// An envelope and its content, which follow each other in memory as they do on the wire. The
/// memory comes from a pool and goes back to it.
class Packet {
 public:
  /// What every packet has room for.
  static constexpr std::int64_t usual_capacity = 8 << 10;
  /// Makes sure that the pool has this many, up to a bound.
  static void reserve(std::size_t count);

  Packet() = default;
  /// The content is still to be written.
  Packet(int peer, const Envelope& envelope);
  Packet(Packet&& other) noexcept : head_(std::exchange(other.head_, nullptr)) {}
  Packet& operator=(Packet other) noexcept {
    std::swap(head_, other.head_);
    return *this;
  }
  ~Packet() {
    if (head_ != nullptr) recycle(head_);
  }

  explicit operator bool() const { return head_ != nullptr; }
  int peer() const { return head_->peer; }
  Envelope& envelope() const { return head_->envelope; }
  std::byte* content() const { return reinterpret_cast<std::byte*>(head_ + 1); }
  int wire_bytes() const { return static_cast<int>(sizeof(Envelope)) + envelope().content_bytes; }
  /// The content from `offset` on.
  std::string_view text(std::size_t offset = 0) const {
    return {reinterpret_cast<const char*>(content()) + offset, envelope().content_bytes - offset};
  }

 private:
  friend class PacketList;

  struct alignas(64) Head {
    Head* next;
    std::int32_t lines;  ///< Of content that there is room for.
    std::int32_t peer;
    Envelope envelope;
  };
  static_assert(offsetof(Head, envelope) + sizeof(Envelope) == sizeof(Head));

  explicit Packet(Head* head) : head_(head) {}
  static Head* allocate(std::int64_t capacity);
  static void recycle(Head* head) noexcept;

  static inline Head* pool = nullptr;
  static inline std::size_t pooled = 0;

  Head* head_ = nullptr;
};

/// Packets in a row. They are linked through their own memory, since `std::list` would take a
/// third of a short message's time.
class PacketList {
 public:
  PacketList() = default;
  PacketList(PacketList&& other) noexcept
      : first_(std::exchange(other.first_, nullptr)), last_(other.last_) {}
  PacketList& operator=(PacketList other) noexcept {
    std::swap(first_, other.first_);
    last_ = other.last_;
    return *this;
  }
  ~PacketList() {
    while (take_first()) continue;
  }

  bool empty() const { return first_ == nullptr; }
  const Envelope& first() const { return first_->envelope; }

  void append(Packet packet) { insert_after(empty() ? nullptr : last_, std::move(packet)); }
  /// After those with the same ticket or an earlier one.
  void insert_by_ticket(Packet packet);
  /// Each gives an empty packet if there is none.
  Packet take_first() { return take_after(nullptr); }
  Packet take_message(std::uint32_t index);

 private:
  using Head = Packet::Head;

  Head*& following(Head* before) { return before == nullptr ? first_ : before->next; }
  void insert_after(Head* before, Packet packet) {
    Head* head = std::exchange(packet.head_, nullptr);
    head->next = std::exchange(following(before), head);
    if (head->next == nullptr) last_ = head;
  }
  Packet take_after(Head* before) {
    Head* head = following(before);
    if (head == nullptr) return {};
    following(before) = head->next;
    if (head == last_) last_ = before;
    return Packet(head);
  }

  Head* first_ = nullptr;
  Head* last_ = nullptr;  ///< Unless it is empty.
};

}  // namespace ostraka::detail
