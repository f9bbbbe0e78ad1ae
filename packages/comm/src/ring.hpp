#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "packet_queue.hpp"

namespace ostraka::detail {

/// One end of the queue through which one message's chunks pass, in its sender's outbox.
class Ring {
 public:
  static constexpr std::int64_t most_slots = 4;

  /// What became of a loan, whose ring has no slots.
  enum class Answer : std::uint32_t { none, declined, revoked };

  struct Counters {
    alignas(line_pair_bytes) std::atomic<std::int64_t> written;
    alignas(line_pair_bytes) std::atomic<std::int64_t> read;
    std::atomic<Answer> answer;
  };

  static constexpr std::int64_t slot_stride(std::int64_t chunk_bytes) {
    return (chunk_bytes + line_pair_bytes - 1) / line_pair_bytes * line_pair_bytes;
  }
  static constexpr std::int64_t bytes_for(std::int64_t slots, std::int64_t chunk_bytes) {
    return sizeof(Counters) + slots * slot_stride(chunk_bytes);
  }

  /// The size of a slot, if a ring with the most slots may take so many bytes.
  static constexpr std::int64_t slot_in(std::int64_t bytes) {
    return (bytes - bytes_for(0, 0)) / most_slots / line_pair_bytes * line_pair_bytes;
  }

  Ring() = default;
  Ring(std::byte* memory, std::int64_t slots, std::int64_t chunk_bytes)
      : counters_(reinterpret_cast<Counters*>(memory)), slots_(slots), chunk_bytes_(chunk_bytes) {}

  std::int64_t slots() const { return slots_; }
  std::int64_t chunk_bytes() const { return chunk_bytes_; }
  /// The chunks that this end has pushed, or popped.
  std::int64_t count() const { return count_; }
  std::atomic<Answer>& answer() const { return counters_->answer; }

  /// The writer does this before it tells the reader of the ring.
  void clear() {
    counters_->read.store(0, std::memory_order_relaxed);
    counters_->answer.store(Answer::none, std::memory_order_relaxed);
  }
  /// The writer's next slot, or null while the ring is full.
  std::byte* vacant() {
    if (count_ - other_count_ == slots_) other_count_ = read_count();
    return count_ - other_count_ == slots_ ? nullptr : slot();
  }
  void push() { counters_->written.store(++count_, std::memory_order_release); }
  bool drained() const { return read_count() == count_; }

  /// The reader's next slot, or null while the ring is empty. The envelope follows the first chunk.
  const std::byte* front() {
    if (count_ > 0 && count_ >= other_count_) {
      other_count_ = counters_->written.load(std::memory_order_acquire);
      if (count_ == other_count_) return nullptr;
    }
    return slot();
  }
  void pop() { counters_->read.store(++count_, std::memory_order_release); }

 private:
  std::int64_t read_count() const { return counters_->read.load(std::memory_order_acquire); }
  std::byte* slot() const {
    return reinterpret_cast<std::byte*>(counters_ + 1) +
           count_ % slots_ * slot_stride(chunk_bytes_);
  }

  Counters* counters_ = nullptr;
  std::int64_t slots_ = 0;
  std::int64_t chunk_bytes_ = 0;
  std::int64_t count_ = 0;
  std::int64_t other_count_ = 0;  ///< The other end's, as last seen.
};

}  // namespace ostraka::detail
