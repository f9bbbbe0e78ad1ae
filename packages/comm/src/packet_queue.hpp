#pragma once

#include <atomic>

#include "packet.hpp"

namespace ostraka::detail {

/// Processors fetch cache lines in pairs, so what two ranks write stays this far apart.
inline constexpr std::int64_t line_pair_bytes = 128;

/// One rank's view of a queue of packets in shared memory, which many ranks write and one reads.
/// Zeroed memory is an empty queue.
class PacketQueue {
 public:
  static constexpr std::int64_t capacity = 960;  ///< Of a packet's content.

  struct alignas(line_pair_bytes) Slot {
    std::atomic<std::int64_t> number;  ///< Counts from 1, and is written last.
    std::uint32_t context;             ///< The reader's serial for it.
    std::int32_t source;
    Envelope envelope;
    std::byte content[capacity];
  };
  static_assert(sizeof(Slot) == 1024 && std::atomic<std::int64_t>::is_always_lock_free);

  static constexpr std::int64_t bytes_for(std::int64_t slots) {
    return sizeof(Counters) + slots * sizeof(Slot);
  }

  PacketQueue() = default;
  /// `slots` is a power of two.
  PacketQueue(std::byte* memory, std::int64_t slots)
      : counters_(reinterpret_cast<Counters*>(memory)), slots_(slots) {}

  /// Has `write` fill in the content of a packet. False if the queue is full.
  template <class Write>
  bool push(std::uint32_t context, int source, const Envelope& envelope, const Write& write) {
    std::int64_t position = counters_->claimed.load(std::memory_order_relaxed);
    do {
      if (position - read_ >= slots_) read_ = counters_->read.load(std::memory_order_acquire);
      if (position - read_ >= slots_) return false;
    } while (!counters_->claimed.compare_exchange_weak(position, position + 1));
    Slot& slot = slot_at(position);
    // The reader watches the slot's first line, so that is written in one go, and last.
    const auto publish = [&](std::uint32_t addressee, const Envelope& written) {
      slot.context = addressee;
      slot.source = source;
      slot.envelope = written;
      slot.number.store(position + 1, std::memory_order_release);
    };
    try {
      write(slot.content);
    } catch (...) {
      publish(no_context, {});  // Or the packets behind it would never be read.
      throw;
    }
    publish(context, envelope);
    return true;
  }

  /// The reader's next slot, or null while it has not been written.
  const Slot* front() const {
    const Slot& slot = slot_at(read_);
    return slot.number.load(std::memory_order_acquire) == read_ + 1 ? &slot : nullptr;
  }
  void pop() { counters_->read.store(++read_, std::memory_order_release); }
  /// Whether the reader has had every packet that any writer has begun.
  bool drained() const { return counters_->claimed.load() == read_; }

 private:
  static constexpr std::uint32_t no_context = UINT32_MAX;

  struct Counters {
    alignas(line_pair_bytes) std::atomic<std::int64_t> claimed;
    alignas(line_pair_bytes) std::atomic<std::int64_t> read;
  };

  Slot& slot_at(std::int64_t position) const {
    return reinterpret_cast<Slot*>(counters_ + 1)[position & (slots_ - 1)];
  }

  Counters* counters_ = nullptr;
  std::int64_t slots_ = 0;
  std::int64_t read_ = 0;  ///< As far as this rank knows.
};

}  // namespace ostraka::detail
