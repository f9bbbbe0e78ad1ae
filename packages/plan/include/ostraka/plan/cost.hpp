/// @file
/// Local, and needs no MPI. A move that is wrong is a `ShardingError`.
#pragma once

#include <cstdint>
#include <ostraka/plan/options.hpp>
#include <ostraka/sharding/sharding.hpp>

namespace ostraka {

/// What a move sends between ranks. The counts saturate. They are exact, except that those of a
/// staged plan on very many ranks are scaled from a sample of them.
struct Cost {
  std::int64_t received = 0;      ///< Elements that come from other ranks, summed over the ranks.
  std::int64_t max_received = 0;  ///< The most that one rank receives.
  std::int64_t messages = 0;      ///< Summed over the ranks.
  double seconds = 0;             ///< The cost model's time for the slowest rank.
};

/// The cost of a move. Position r of either mesh is taken to be communicator rank r.
Cost redistribute_cost(const Sharding& from, const Sharding& to, std::int64_t element_bytes,
                       const NodeMap& nodes = {}, const CostModel& model = {},
                       Strategy strategy = Strategy::automatic);

}  // namespace ostraka
