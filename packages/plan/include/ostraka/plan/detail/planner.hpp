#pragma once

#include <cstdint>
#include <ostraka/plan/cost.hpp>
#include <ostraka/plan/detail/box.hpp>
#include <ostraka/plan/detail/rank_list.hpp>
#include <ostraka/plan/detail/schedule.hpp>
#include <ostraka/plan/options.hpp>
#include <ostraka/sharding/sharding.hpp>
#include <string>
#include <vector>

namespace ostraka::detail {

/// The global facts of a move. Every rank that takes part must hold equal ones.
struct MoveSpec {
  Sharding from;
  Sharding to;
  RankList from_ranks;
  RankList to_ranks;
  NodeMap nodes{};
  CostModel model{};
  Strategy strategy = Strategy::automatic;
  std::int64_t element_bytes = 8;
  /// A staged plan goes slab by slab, so that no rank's intermediate piece is larger than this.
  std::int64_t max_stage_elements = std::int64_t{1} << 21;
  /// Whether an axis that is `P` on both sides, with a compatible operation, stays unreduced.
  bool keep_partials = true;
};

/// Throws `ShardingError` if the move is wrong. The functions below call it first, and throw
/// nothing else: all ranks fail together or not at all.
void validate(const MoveSpec& move);

/// One rank's part. A rank in neither mesh gets no rounds.
Schedule make_schedule(const MoveSpec& move, int comm_rank);

/// One rank's part in the direct move of a box alone. At both ends, local indices count from the
/// start of the rank's share of the box.
Schedule make_schedule(const MoveSpec& move, const Box& box, int comm_rank);

/// The extents of a position's share of a box.
DimArray share_extents(const Sharding& sharding, const Box& box, int position);

/// The shardings that the move passes through; none for a direct plan.
std::vector<Sharding> choose_steps(const MoveSpec& move);

/// The sum over all ranks' schedules. Its time grows with the size of the meshes.
Cost move_cost(const MoveSpec& move);

/// What one rank receives, and the model's time for it.
Cost rank_cost(const MoveSpec& move, int comm_rank);

/// One direct plan of a move.
struct Step {
  Sharding from;
  Sharding to;
  std::vector<int> axes;  ///< Those of the source's mesh along which data moves.
  /// "local", "all-gather", "all-to-all", "reduce-scatter", "all-reduce" or "exchange".
  std::string kind;
  Cost cost;
};

/// The steps, each with its cost over all ranks.
std::vector<Step> describe_steps(const MoveSpec& move);

/// The steps, each with its cost for one rank.
std::vector<Step> describe_steps(const MoveSpec& move, int comm_rank);

/// A few lines for people about one rank's part.
std::string explain(const MoveSpec& move, int comm_rank);

/// The tile that copies a whole piece to the same indices. No extent may be zero.
Tile whole_tile(int dims, const DimArray& extents);

}  // namespace ostraka::detail
