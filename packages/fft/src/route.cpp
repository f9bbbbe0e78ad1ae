#include "route.hpp"

#include <algorithm>
#include <cmath>

#include "ops/refit.hpp"
#include "sharding/balance.hpp"
#include "sharding/sharding_state.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka::detail::fft {
namespace {

Axes axes_that_cut(const Sharding& sharding, DimSet dims) {
  Axes axes = 0;
  for (int axis = 0; axis < sharding.mesh_shape().axes(); ++axis) {
    const Placement& placement = sharding.placements()[axis];
    if (placement.is_cut() && has_dim(dims, placement.dim())) axes |= only(axis);
  }
  return axes;
}

/// Depth first, giving up a beginning that already costs more than the best route.
class RouteSearch {
 public:
  RouteSearch(const Transform& transform, ElementType complex, const std::optional<End>& target,
              const Rates& rates, Route& best)
      : transform_(transform), complex_(complex), target_(target), rates_(rates), best_(best) {}

  void start(const End& source, const MeshShape& mesh, MovePolicy policy) {
    const Sharding& given = source.sharding;
    const bool is_foreign = source.has_boxes || mesh != given.mesh_shape();
    if (!is_foreign && partial_axes(given) == 0) try_stage(given, transform_.dims, 0);
    if (policy.only_if_needed && !best_.stages.empty() && best_.stages[0].dims == transform_.dims &&
        change_between(best_.stages[0].after, best_.stages.back().after) != Change::sent) {
      return;
    }
    const bool is_real = transform_.is_real_with(transform_.dims);
    stages_ = {{given, given, 0, is_real, is_real}};
    move_on(is_foreign ? Sharding(mesh, given.global_shape(), "R") : given, is_foreign,
            transform_.dims, 0);
  }

 private:
  static constexpr int most_tries = 2000;

  /// Those of the remaining dims that can be done under this sharding.
  DimSet doable(const Sharding& sharding, DimSet remaining) const {
    DimSet whole = 0;
    for (int dim = 0; dim < sharding.dims(); ++dim) {
      const bool is_whole = state_of(sharding).grid.count(axes_that_cut(sharding, 1U << dim)) == 1;
      if (has_dim(remaining, dim) && is_whole) whole |= 1U << dim;
    }
    if (transform_.kind == Kind::to_real && whole != remaining)
      whole &= ~(1U << transform_.real_dim);
    if (transform_.is_real_with(remaining) && !transform_.has_real_dim(whole)) return 0;
    return whole;
  }

  double bytes_of(const Sharding& sharding, DimSet remaining) const {
    return double(most_elements(sharding)) * complex_.bytes /
           (transform_.is_real_with(remaining) ? 2 : 1);
  }

  /// Of a move to or from `own`. Nothing is known of the other end if it is null.
  double move_seconds(const Sharding& own, const Sharding* from, const Sharding* to,
                      DimSet remaining) const {
    const CostModel& model = rates_.model;
    const Grid& grid = state_of(own).grid;
    double bytes = bytes_of(own, remaining), sent = bytes;
    int peers = *std::max_element(grid.size.begin(), grid.size.begin() + std::max(grid.axes, 1));
    if (from != nullptr && to != nullptr) {
      const ChangeEstimate change = estimate_change(*from, *to);
      bytes = std::max(bytes_of(*from, remaining), bytes_of(*to, remaining));
      if (change.change != Change::sent) return bytes / model.copy_bandwidth;
      sent = change.received * complex_.bytes / (transform_.is_real_with(remaining) ? 2 : 1) *
             std::max(imbalance(*from), imbalance(*to));
      peers = grid.count(change.along);
    }
    return bytes / model.copy_bandwidth + sent / model.bandwidth_between_nodes +
           model.latency_between_nodes + 2 * model.message_overhead * (peers - 1);
  }

  std::vector<Sharding> candidates(const Sharding& from, bool is_foreign, DimSet remaining) const {
    std::vector<Sharding> all;
    const auto add = [&](const Sharding& next) {
      if (std::ranges::find(all, next) == all.end()) all.push_back(next);
    };
    const bool knows_target =
        target_ && !target_->has_boxes && target_->sharding.mesh_shape() == from.mesh_shape();
    if (knows_target) add(with_shape(without_partials(target_->sharding), from.global_shape()));
    for (int dim = -1; dim < from.dims(); ++dim) {
      if (dim >= 0 && !has_dim(remaining, dim)) continue;
      DimSet freed = dim < 0 ? remaining : 1U << dim;
      if (transform_.is_real_with(remaining)) freed |= 1U << transform_.real_dim;
      const Axes axes = is_foreign ? only(from.mesh_shape().axes()) - 1
                                   : axes_that_cut(from, freed) | partial_axes(from);
      add(spread_over(from, axes, ~remaining));
      add(spread_over(from, axes, ~freed));
      for (int other = 0; other < from.dims(); ++other) {
        if (!has_dim(freed, other)) add(spread_over(from, axes, 1U << other));
      }
    }
    return all;
  }

  void move_on(const Sharding& from, bool is_foreign, DimSet remaining, double seconds) {
    for (const Sharding& next : candidates(from, is_foreign, remaining)) {
      if (doable(next, remaining) == 0) continue;
      try_stage(next, remaining,
                seconds + move_seconds(next, is_foreign ? nullptr : &from, &next, remaining));
    }
  }

  void try_stage(const Sharding& before, DimSet remaining, double seconds) {
    const DimSet dims = doable(before, remaining), left = remaining & ~dims;
    for (int dim = 0; dim < before.dims(); ++dim) {
      if (!has_dim(dims, dim)) continue;
      // 5 n log2(n) operations for a line of complex numbers.
      seconds += 5 * bytes_of(before, remaining) / complex_.bytes *
                 std::log2(double(transform_.shape[dim])) / rates_.flops;
    }
    const bool has_route = !best_.stages.empty();
    if (dims == 0 || (has_route && (seconds >= best_.seconds || ++tries_ > most_tries))) return;
    const Sharding after = with_shape(before, transform_.shape_with(left));
    stages_.push_back(
        {before, after, dims, transform_.is_real_with(remaining), transform_.is_real_with(left)});
    left != 0 ? move_on(after, false, left, seconds) : finish(seconds);
    stages_.pop_back();
  }

  void finish(double seconds) {
    const CostModel& model = rates_.model;
    Route route{stages_, seconds, 1 + 16 * model.message_overhead * model.bandwidth_between_nodes};
    const Stage& last = stages_.back();
    if (target_) {
      const Sharding& wanted = target_->sharding;
      const bool is_foreign = target_->has_boxes || wanted.mesh_shape() != last.after.mesh_shape();
      if (is_foreign || change_between(last.after, wanted) != Change::none) {
        route.seconds += move_seconds(last.after, &last.after, is_foreign ? nullptr : &wanted, 0);
        route.stages.push_back({wanted, wanted, 0, last.real_after, last.real_after});
      }
    }
    if (best_.stages.empty() || route.seconds < best_.seconds) best_ = std::move(route);
  }

  const Transform& transform_;
  ElementType complex_;
  const std::optional<End>& target_;
  const Rates& rates_;
  Route& best_;
  std::vector<Stage> stages_;
  int tries_ = 0;
};

}  // namespace

Sharding with_shape(const Sharding& sharding, const Extents& shape) {
  std::vector<Placement> placements = sharding.placements();
  for (Placement& placement : placements) {
    if (placement.is_cut() && shape[placement.dim()] != sharding.global_shape()[placement.dim()])
      placement = Shard(placement.dim());
  }
  return {sharding.mesh_shape(), shape, placements};
}

Route choose_route(const Transform& transform, ElementType complex, const End& source,
                   const std::optional<End>& target, const Rates& rates, MovePolicy policy) {
  Route best;
  const MeshShape& mesh = source.sharding.mesh_shape();
  RouteSearch(transform, complex, target, rates, best).start(source, mesh, policy);

  // One axis gives only slabs, which leave ranks idle once they outnumber the planes.
  int rows = static_cast<int>(std::sqrt(mesh.size()));
  while (mesh.size() % rows != 0) --rows;
  if (mesh.axes() != 1 || rows == 1 || best.stages.size() == 1 || policy.only_if_needed)
    return best;
  const std::optional<End> end = target ? *target : End{best.stages.back().after};
  RouteSearch(transform, complex, end, rates, best)
      .start(source, MeshShape{rows, mesh.size() / rows}, policy);
  return best;
}

}  // namespace ostraka::detail::fft
