#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <set>

#include "estimate.hpp"
#include "route.hpp"

namespace ostraka::detail {
namespace {

/// No route saves a rank with so few messages anything.
constexpr double few_messages = 4;
/// A schedule lists every slab.
constexpr std::int64_t most_slabs = 1 << 14;

/// Keeps the quickest of the routes that fit the workspace.
class Contest {
 public:
  Contest(const MoveSpec& move, const Box& box) : move_(move), box_(box) {}

  void enter(std::vector<Leg> legs) {
    Route route(move_, box_, std::move(legs));
    if (route.slabs > most_slabs || route.most_terms > move_.most_terms) return;
    if (const double seconds = route.seconds(); !winner || seconds < best_seconds_) {
      winner = std::move(route);
      best_seconds_ = seconds;
    }
  }

  std::optional<Route> winner;

 private:
  const MoveSpec& move_;
  const Box& box_;
  double best_seconds_ = 0;
};

std::optional<Route> quickest_along_trees(const TreeMove& move, const Box& box,
                                          std::size_t least_steps) {
  Contest contest(move.spec, box);
  for (TreePlan& plan : tree_plans(move)) {
    if (plan.steps().size() >= least_steps) contest.enter({Leg(std::move(plan))});
  }
  return contest.winner;
}

MoveSpec between(MoveSpec move, const Sharding& from, const RankList& from_ranks,
                 const Sharding& to, const RankList& to_ranks) {
  move.from = from;
  move.from_ranks = from_ranks;
  move.to = to;
  move.to_ranks = to_ranks;
  return move;
}

/// The longest dim in about `parts` blocks, dealt to the first coordinates of the axes not `whole`.
Sharding in_blocks(const Sharding& like, Axes whole, int parts) {
  const std::vector<std::int64_t>& shape = like.global_shape();
  const int dim = static_cast<int>(std::ranges::max_element(shape) - shape.begin());
  std::vector<Placement> placements(like.mesh_shape().axes());
  std::int64_t extent = shape[dim];
  for (int axis = 0; axis < like.mesh_shape().axes(); ++axis) {
    if (contains(whole, axis)) continue;
    const int used = std::min(parts, like.mesh_shape().size(axis));
    extent = ceil_div(extent, used);
    parts = static_cast<int>(ceil_div(parts, used));
    placements[axis] =
        used == like.mesh_shape().size(axis) ? Placement(Shard(dim)) : BlockCyclic(dim, extent);
  }
  return {like.mesh_shape(), shape, placements};
}

/// Where data may leave one mesh or enter another, with the leg between that and the mesh's piece.
struct Gateway {
  Sharding sharding;
  RankList ranks;
  std::vector<Leg> legs;
};

/// The end itself; one rank of its mesh; and blocks on as many ranks as either mesh has.
std::vector<Gateway> gateways(const MoveSpec& move, const CopyAxes& routing, const Box& box,
                              bool of_source) {
  const Sharding& end = of_source ? move.from : move.to;
  const RankList& ranks = of_source ? move.from_ranks : move.to_ranks;
  const MeshShape& mesh = end.mesh_shape();
  std::vector<Gateway> found{{end, ranks, {}}};
  // A `P` on another mesh is filled as from `R`.
  std::vector<Placement> placements = end.placements();
  for (Placement& placement : placements) {
    if (!of_source && placement.is_partial()) placement = Replicate{};
  }
  const Sharding piece(mesh, end.global_shape(), placements);

  const auto add = [&](const Sharding& on_mesh, Axes only_first, Gateway gateway) {
    const TreeMove leg =
        of_source
            ? TreeMove(between(move, piece, ranks, on_mesh, ranks), 0, only_first)
            : TreeMove(between(move, on_mesh, ranks, piece, ranks), only_first, routing.first_only);
    const std::optional<Route> quickest = quickest_along_trees(leg, box, 1);
    if (!quickest) return;
    gateway.legs = quickest->legs;
    found.push_back(std::move(gateway));
  };
  add({mesh, end.global_shape(), std::vector<Placement>(mesh.axes())}, only(mesh.axes()) - 1,
      {Sharding(MeshShape{1}, end.global_shape(), {Replicate{}}), RankList({ranks[0]}), {}});
  if (end.dims() == 0) return found;
  for (const int parts :
       std::set{std::min(move.from_ranks.size(), move.to_ranks.size()), ranks.size()}) {
    const Sharding blocks = in_blocks(end, of_source ? routing.copies : 0, parts);
    add(blocks, 0, {blocks, ranks, {}});
  }
  return found;
}

std::optional<Route> quickest_between_meshes(const MoveSpec& move, const CopyAxes& routing,
                                             const Box& box) {
  Contest contest(move, box);
  const std::vector<Gateway> entries = gateways(move, routing, box, false);
  for (const Gateway& exit : gateways(move, routing, box, true)) {
    for (const Gateway& entry : entries) {
      std::vector<Leg> legs = exit.legs;
      legs.emplace_back(between(move, exit.sharding, exit.ranks, entry.sharding, entry.ranks));
      legs.insert(legs.end(), entry.legs.begin(), entry.legs.end());
      if (legs.size() > 1) contest.enter(std::move(legs));
    }
  }
  return contest.winner;
}

}  // namespace

std::vector<TreePlan> tree_plans(const TreeMove& tree_move) {
  const auto move = std::make_shared<const TreeMove>(tree_move);
  std::vector<TreePlan> plans;
  std::set<std::vector<int>> seen;
  const auto add = [&](TreeShape shape) {
    TreePlan plan(move, shape);
    std::vector<int> outline;
    for (const TreePlan::TreeStep& step : plan.steps()) {
      const auto kind = static_cast<int>(plan.tree(step.axis).kind(step.level));
      outline.insert(outline.end(), {kind, plan.most_senders(step), plan.most_receivers(step)});
    }
    if (!seen.insert(outline).second) return;
    while (shape.split_levels++ < plan.all_reduce_levels()) plans.emplace_back(move, shape);
    plans.push_back(std::move(plan));
  };
  // Radices past an axis's length give nothing new.
  const auto radices = [&](int (AxisLayout::*length)() const) {
    int longest = 1;
    for (const auto& layout : move->layouts)
      longest = std::max(longest, layout ? (*layout.*length)() : 1);
    std::vector<int> useful;
    for (const int radix : {2, 3, 4, 6, 8, 16, 32, 256}) {
      if (useful.empty() || useful.back() < longest) useful.push_back(radix);
    }
    return useful;
  };
  if (move->moving == 0) return plans;
  for (const int between : radices(&AxisLayout::nodes)) {
    for (const int within : radices(&AxisLayout::largest_node)) {
      add({TreeShape::Lanes::most, within, between});
      add({TreeShape::Lanes::one, within, between});
    }
  }
  for (const int radix : radices(&AxisLayout::size)) add({TreeShape::Lanes::ignoring, 2, radix});
  return plans;
}

Route choose_route(const MoveSpec& move, const Box& box) {
  Route direct(move, box, {Leg(move)});
  const CopyAxes& routing = direct.legs[0].routing;
  const auto slab = std::span(direct.slab_extents).first(move.from.dims());
  if (move.strategy == Strategy::direct || std::ranges::count(slab, 0) > 0) return direct;

  const bool optional =
      move.strategy == Strategy::automatic && direct.most_terms <= move.most_terms;
  const std::vector<Load> loads = direct_loads(move, routing, direct.slab_extents);
  if (optional && loads.size() == 1 && loads[0].sends + loads[0].receives <= few_messages) {
    return direct;
  }
  const std::optional<Route> staged =
      routing.same_mesh
          ? quickest_along_trees(TreeMove(move), box, move.strategy == Strategy::staged ? 2 : 1)
          : quickest_between_meshes(move, routing, box);
  return staged && (!optional || staged->seconds() < clear_gain * direct.seconds()) ? *staged
                                                                                    : direct;
}

bool is_staged(const MoveSpec& move, const Box& box) {
  validate(move);
  return !choose_route(move, box).is_direct();
}

}  // namespace ostraka::detail
