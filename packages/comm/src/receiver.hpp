#pragma once

#include "inlet.hpp"

namespace ostraka::detail {

/// Hands the payload one receive, range by range, as soon as all its terms have got that far.
class Receiver {
 public:
  /// Makes it the payload's receive of this index, and returns its terms' inlets to be attached.
  std::span<Inlet> attach(int index, std::size_t terms);

  bool done() const { return phase_ == Phase::done; }
  bool is_connecting() const { return phase_ == Phase::connecting; }
  /// Whether it involves no other rank.
  bool is_local() const { return inlets_.size() == 1 && inlets_[0].is_own(); }
  std::int64_t bytes() const { return message_.bytes; }
  std::int64_t bytes_handled() const { return offset_; }
  int terms() const { return static_cast<int>(inlets_.size()); }
  /// Whether every sender's path is known, which over MPI it may be before they have started.
  bool knows_paths() const;
  bool needs_lane() const { return is_connecting() && knows_paths(); }
  const Inlet* inlet_of(const Dependency& message) const;
  void add_silent_terms(Dependencies& list) const;

  void begin(RoundState& state);
  /// Posts the first receives, if it can yet. True once that is done.
  bool connect(RoundState& state, bool earliest);
  /// Unpacks at most one range, and says whether anything happened.
  bool advance(RoundState& state, bool earliest);
  /// Lets go of the range that `advance` unpacked, once the payload has been flushed.
  bool has_unpacked() const { return unpacked_ > 0; }
  void commit(RoundState& state);

 private:
  enum class Phase { connecting, buffered, contiguous, done };

  std::vector<Inlet> inlets_;
  std::vector<Arrival> arrivals_;
  int index_ = 0;
  Phase phase_ = Phase::done;
  Message message_;
  std::int64_t offset_ = 0;
  std::int64_t unpacked_ = 0;
  Lane lane_;
};

}  // namespace ostraka::detail
