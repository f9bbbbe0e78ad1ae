// How a stalled rank finds out why. It asks the ranks that it waits for, and one of its probes is
// passed on from one stalled rank to the next, in search of a cycle.
#pragma once

#include "awaited.hpp"

namespace ostraka::detail {

/// What the process is doing, beyond the wait at hand.
struct RankState {
  bool finalizing = false;
  bool making_mesh = false;
};

RankState& rank_state();

/// A rank in this scope has joined the others in making a mesh, so they are not waiting for it.
struct MakingMesh {
  MakingMesh() { rank_state().making_mesh = true; }
  MakingMesh(const MakingMesh&) = delete;
  MakingMesh& operator=(const MakingMesh&) = delete;
  ~MakingMesh() { rank_state().making_mesh = false; }
};

/// One stall's part in the search.
class Prober {
 public:
  /// Asks about some of the messages that `awaited` depends on.
  void send_probes(const Awaited& awaited);

  /// Answers the inquiries that have come to any context. `blocked` is what this rank must have
  /// before it makes another call, if anything. Only a rank that has sent probes passes them on.
  /// Throws `CommError` if one has gone round a cycle.
  void answer(const Awaited* blocked);

 private:
  struct Trail;

  void answer_probe(Link& link, const Packet& probe, const Awaited* blocked);
  void pass_on(Link& link, const Packet& probe, const Dependencies& next);

  /// The highest that this rank has sent since its own last probes, or zero before those.
  std::uint64_t priority_ = 0;
};

/// Takes what has come to any context, and answers it as a rank that is not stalled.
void answer_probes();

}  // namespace ostraka::detail
