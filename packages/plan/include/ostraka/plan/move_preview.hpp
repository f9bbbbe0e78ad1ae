/// @file
/// The plan of a move, for any mesh. It needs neither MPI nor Kokkos. All calls are local. A move
/// that is wrong is a `ShardingError`.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <ostraka/plan/cost.hpp>
#include <string>
#include <vector>

namespace ostraka {

namespace detail {
struct MoveSpec;
}

/// A direct move, or all that a staged plan does along some axes.
struct MoveStep {
  /// One exchange among small groups of ranks.
  struct Hop {
    int ranks = 0;              ///< In a group, at most.
    bool within_nodes = false;  ///< Whether each group lies on one node.
    double seconds = 0;         ///< By the cost model.
  };

  /// The placements that it starts from and leads to. Between the steps of a staged plan, the
  /// pieces of nested cuts need not be quite theirs.
  std::string from;
  /// See `from`.
  std::string to;
  MeshShape mesh;         ///< The one that it starts on.
  std::vector<int> axes;  ///< Those along which data moves.
  /// "local", "all-gather", "all-to-all", "reduce-scatter", "all-reduce" or "exchange".
  std::string kind;
  std::vector<Hop> hops;  ///< None for a direct move.
  Cost cost;              ///< Of this step.
};

/// The sizes of the groups, as in "8 within nodes, then 4 x 4 between nodes"; or nothing for a
/// direct move.
std::string describe_hops(const MoveStep& step);

/// The steps of a move, and what they cost.
struct MoveSummary {
  std::vector<MoveStep> steps;  ///< In the order in which they run.
  Cost total;                   ///< Of the whole move.
  std::int64_t slabs = 1;       ///< The steps run once for each.
};

/// Takes the arguments of `redistribute_cost`. Every query of a move that is wrong, or about a rank
/// in neither mesh, throws `ShardingError`.
class MovePreview {
 public:
  MovePreview(const Sharding& from, const Sharding& to, std::int64_t element_bytes,
              const NodeMap& nodes = {}, const CostModel& model = {},
              Strategy strategy = Strategy::automatic);

  /// The source's sharding.
  const Sharding& from() const;
  /// The target's sharding.
  const Sharding& to() const;
  /// Of the larger mesh.
  int ranks() const;

  /// With the counts of all ranks, which takes time that grows with the meshes, or of one.
  MoveSummary summary(std::optional<int> rank = {}) const;
  /// The elements that a rank sends to others, by receiver.
  std::map<int, std::int64_t> sent_by(int rank) const;
  /// A few lines for people about one rank's part.
  std::string explain(int rank) const;

 private:
  int checked(int rank) const;

  std::shared_ptr<const detail::MoveSpec> move_;
};

}  // namespace ostraka
