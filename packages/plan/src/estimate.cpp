#include "estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <ostraka/sharding/detail/sharding_state.hpp>
#include <span>

#include "copy_choice.hpp"

namespace ostraka::detail {
namespace {

/// How many of a dim's first cuts both ends have. They keep data within their coordinate.
std::size_t common_cuts(const ShardingState& from, const ShardingState& to, int dim,
                        bool same_mesh) {
  const auto same = [&](const AxisCut& a, const AxisCut& b) {
    return same_mesh && a.axis() == b.axis() &&
           from.placements[a.axis()] == to.placements[b.axis()];
  };
  const std::vector<AxisCut>& cuts = from.cuts[dim];
  return std::mismatch(cuts.begin(), cuts.end(), to.cuts[dim].begin(), to.cuts[dim].end(), same)
             .first -
         cuts.begin();
}

/// One end's cuts of a dim, without the common ones.
struct Parts {
  Parts(const ShardingState& state, int dim, std::size_t common)
      : extent(static_cast<double>(state.largest_extent(dim))), block(extent) {
    for (const AxisCut& cut : std::span(state.cuts[dim]).subspan(common)) {
      const Placement& placement = state.placements[cut.axis()];
      const bool cyclic = placement.kind() == Placement::Kind::block_cyclic;
      if (!cut.contiguous()) {
        block = std::min(block, cyclic ? static_cast<double>(placement.block())
                                       : extent / static_cast<double>(placement.factor()));
        contiguous = false;
      }
      period = cyclic && count == 1 ? saturating_multiply(placement.block(), cut.size()) : 0;
      count *= cut.size();
    }
    block = std::max(block, 1.0);
  }

  /// How many of the other end's parts one of these meets.
  double meets(const Parts& other) const {
    if (contiguous && other.contiguous) return std::min(extent, std::ceil(other.count / count));
    double blocks = std::ceil(extent / block);
    if (period > 0 && other.period > 0) {
      const std::int64_t blocks_until_repeat = other.period / std::gcd(period, other.period);
      blocks = std::min(blocks, static_cast<double>(blocks_until_repeat));
    }
    return std::min(other.count, blocks * std::ceil(block / other.block));
  }

  double extent;
  double block;
  double count = 1;
  std::int64_t period = 0;  ///< Known only for a lone block-cyclic cut.
  bool contiguous = true;
};

/// The share of the first target position's possible senders that are on its node.
double near_share(const MoveSpec& move, const Routing& routing) {
  if (on_one_node(routing)) return 1;
  if (routing.nodes.largest_node() == 1) return 0;
  const Axes along = routing.same_mesh ? moving_axes(move, routing) : ~0U;
  const int reader = routing.to_ranks[0];
  int near = 0;
  for (const int rank : routing.nodes.ranks(routing.nodes.node(reader))) {
    const int source = routing.from_ranks.position(rank);
    if (rank != reader && source >= 0 && routing.from.project(~along, source) == 0) ++near;
  }
  const int others = routing.from.count(along) - (routing.from_ranks.position(reader) >= 0 ? 1 : 0);
  return static_cast<double>(near) / std::max(others, 1);
}

}  // namespace

Axes moving_axes(const MoveSpec& move, const Routing& routing) {
  const ShardingState& from = state_of(move.from);
  Axes moving = routing.reduced;
  for (int dim = 0; dim < from.dims(); ++dim) {
    const std::size_t common = common_cuts(from, state_of(move.to), dim, routing.same_mesh);
    for (const AxisCut& cut : std::span(from.cuts[dim]).subspan(common)) moving |= only(cut.axis());
  }
  return moving & ~routing.owned;
}

Load estimated_load(const MoveSpec& move, const Routing& routing) {
  const ShardingState& from = state_of(move.from);
  const ShardingState& to = state_of(move.to);
  double sources = 1;
  double targets = 1;
  double source_piece = 1;
  double target_piece = 1;
  for (int dim = 0; dim < from.dims(); ++dim) {
    const std::size_t common = common_cuts(from, to, dim, routing.same_mesh);
    const Parts source(from, dim, common);
    const Parts target(to, dim, common);
    sources *= target.meets(source);
    targets *= source.meets(target);
    source_piece *= source.extent;
    target_piece *= target.extent;
  }
  const double readers = routing.to.count(routing.needing);
  const double copies = routing.from.count(routing.copies);
  const double terms = routing.terms;
  if (!routing.reduces()) {
    const double messages = std::max(sources, targets * readers / copies);
    const double elements = std::max(target_piece, source_piece * readers / copies);
    return {messages, moving_axes(move, routing) != 0 ? elements : 0, target_piece};
  }
  const double anchors = routing.to.count(routing.anchored);
  const double first_round =
      std::max(terms * std::ceil(sources / anchors), targets * routing.slicing.count() / copies);
  const double elements = std::max(target_piece * terms / readers, source_piece / copies);
  return {first_round + readers - 1, elements + (readers > 1 ? target_piece : 0), target_piece};
}

StepModel::StepModel(const MoveSpec& move, const Routing& routing) {
  const CostModel& model = move.model;
  const double near = near_share(move, routing);
  const auto bytes = static_cast<double>(move.element_bytes);
  per_message_ = near * model.latency_within_node + (1 - near) * model.latency_between_nodes;
  per_element_ =
      bytes * (near / model.bandwidth_within_node + (1 - near) / model.bandwidth_between_nodes);
  per_copy_ = bytes / model.copy_bandwidth;
}

}  // namespace ostraka::detail
