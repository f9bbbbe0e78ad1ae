#pragma once

#include <cstdint>

#include "ring.hpp"
#include "route_picker.hpp"

namespace ostraka::detail {

/// Lets the messages of one direction go in the order in which their transfers started.
struct Turns {
  std::uint64_t issued = 0;
  std::uint64_t serving = 0;
};

/// What a rank knows of one peer.
struct Link {
  Turns sends;
  Turns receives;
  Ring outbox;  ///< Both rings are null unless the peer shares memory with this rank.
  Ring inbox;
  Duel ring_duel = fresh_ring_duel;
};

}  // namespace ostraka::detail
