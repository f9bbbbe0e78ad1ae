#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ostraka::detail {

/// One end of a queue of chunks in shared memory, with one writer and one reader.
/// Zeroed memory is an empty ring.
class Ring {
 public:
  static constexpr std::int64_t slots = 4;
  static constexpr std::int64_t line = 128;  ///< Processors fetch cache lines in pairs.

  /// A message's first slot says how it comes, so the sender alone can choose.
  enum class Content : std::uint32_t {
    data,
    by_mpi,
    loan  ///< Where the reader finds the message in the writer's memory.
  };
  enum class Loan : std::uint32_t { open, declined, revoked };

  struct alignas(64) Slot {
    std::atomic<std::int64_t> number;  ///< Counts from 1, and is written last.
    std::atomic<Loan> loan;
    Content content;
    std::uint32_t note;
    std::int64_t message_bytes;
    std::int64_t chunk_bytes;

    std::byte* data() { return reinterpret_cast<std::byte*>(this + 1); }
  };
  static_assert(std::atomic<std::int64_t>::is_always_lock_free);

  static constexpr std::int64_t bytes_for(std::int64_t capacity) {
    return line + slots * (line + capacity);
  }

  Ring() = default;
  Ring(std::byte* memory, std::int64_t capacity) : memory_(memory), capacity_(capacity) {}

  explicit operator bool() const { return memory_ != nullptr; }
  /// The data that one slot holds.
  std::int64_t capacity() const { return capacity_; }

  /// The writer's next slot, or null while the ring is full.
  Slot* vacant() {
    if (count_ - known_read_ == slots) known_read_ = read().load(std::memory_order_acquire);
    return count_ - known_read_ == slots ? nullptr : slot();
  }
  void push() {
    Slot* full = slot();
    full->number.store(++count_, std::memory_order_release);
  }
  bool drained() { return read().load(std::memory_order_acquire) == count_; }

  /// The reader's next slot, or null while the ring is empty.
  Slot* front() {
    return slot()->number.load(std::memory_order_acquire) == count_ + 1 ? slot() : nullptr;
  }
  void pop() { read().store(++count_, std::memory_order_release); }

 private:
  std::atomic<std::int64_t>& read() const {
    return *reinterpret_cast<std::atomic<std::int64_t>*>(memory_);
  }
  Slot* slot() const {
    return reinterpret_cast<Slot*>(memory_ + line + count_ % slots * (line + capacity_));
  }

  std::byte* memory_ = nullptr;
  std::int64_t capacity_ = 0;
  std::int64_t count_ = 0;  ///< The slots that this end has pushed, or popped.
  std::int64_t known_read_ = 0;
};

}  // namespace ostraka::detail
