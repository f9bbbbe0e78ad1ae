#pragma once

#include <chrono>

#include "sender.hpp"

namespace ostraka::detail {

/// Fuses a reduction with the round that passes its results on. They go into that round's rings
/// while they are in the cache, so the target is never read again.
///
/// The reduction never depends on the later round. If a ring stays full, it goes on alone, and the
/// senders take the rest from the target when their turn comes.
class Relay {
 public:
  /// Whether rings of a useful size reach all of these peers.
  static bool suits(const RoundState& state, std::span<const Sender> senders);

  /// `senders` are the later round's, and have begun.
  void begin(const RoundState& state, std::span<Sender> senders);
  bool is_open() const { return !senders_.empty(); }
  /// The rings for which the reduction's own senders should leave room.
  int rings() const { return fused_ ? static_cast<int>(senders_.size()) : 0; }
  /// Unpacks the start of this range of the reduction's one receive, and says how much that was.
  std::int64_t unpack(RoundState& state, std::int64_t offset, std::int64_t bytes,
                      std::span<const Arrival> terms);
  /// When the later round is over.
  void end(const RoundState& state);

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t most_rings = 31;

  bool take_memory(const RoundState& state);
  bool unpack_into_slots(RoundState& state, std::int64_t offset, std::int64_t bytes,
                         std::span<const Arrival> terms);

  /// Apart against fused. Rings are slow between cores that share no cache, and a loan is not.
  /// It waits for the senders to have chosen their paths.
  TimedChoice choice_{{.samples = 2, .rests = {100, 100}, .margin = 1, .delay = 5}};
  std::span<Sender> senders_;
  std::array<RingSlot, most_rings> slots_{};
  Workspace::Lease scratch_;
  std::int64_t slot_bytes_ = 0;
  bool fused_ = false;
  Clock::time_point start_;
};

}  // namespace ostraka::detail
