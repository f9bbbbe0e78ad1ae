#include "staging.hpp"

#include <algorithm>
#include <bit>
#include <ostraka/sharding/detail/arithmetic.hpp>

#include "sharding/balance.hpp"
#include "sharding/sharding_state.hpp"

namespace ostraka::detail::fft {
namespace {

using Home = Staging::Home;
using When = Staging::When;

constexpr double most_panels = 8;

bool is_cut_alike(const Sharding& a, const Sharding& b, int dim) {
  for (int axis = 0; axis < a.mesh_shape().axes(); ++axis) {
    const Placement &first = a.placements()[axis], &second = b.placements()[axis];
    const auto cuts = [&](const Placement& placement) {
      return placement.is_cut() && placement.dim() == dim;
    };
    if ((cuts(first) || cuts(second)) && first != second) return false;
  }
  return true;
}

/// `worth` tells how much is gained if a stage is transformed in panels.
Panels choose_panels(const Transform& transform, double least_elements, const Stage& from,
                     const Stage& to, std::array<int, 2> worth) {
  Panels panels;
  if (from.after.mesh_shape() != to.before.mesh_shape()) return panels;
  int best = 0;
  for (int dim = 0; dim < from.after.dims(); ++dim) {
    const bool holds_real_lines = dim == transform.real_dim && from.real_after;
    if (holds_real_lines || longest_extent(from.after, dim) < 2 ||
        !is_cut_alike(from.after, to.before, dim))
      continue;
    const int gain =
        (has_dim(from.dims, dim) ? 0 : worth[0]) + (has_dim(to.dims, dim) ? 0 : worth[1]);
    if (gain > best) panels.dim = dim;
    best = std::max(best, gain);
  }
  const double peers =
      state_of(from.after).grid.count(estimate_change(from.after, to.before).along);
  const double count =
      std::min(most_panels, double(most_elements(from.after)) / peers / least_elements);
  if (best == 0 || count < 2) return {};
  const std::int64_t longest = longest_extent(from.after, panels.dim);
  panels.length = ceil_div(longest, std::int64_t(count));
  panels.count = static_cast<int>(ceil_div(longest, panels.length));
  return panels;
}

/// For a stage that needs no scratch.
std::optional<Home> home_at_an_end(const Stage& stage, bool is_first, bool is_last) {
  if (stage.dims == 0) return is_first ? Home::source : Home::target;
  if (!is_last) return {};
  if (stage.real_after)
    return is_first && std::has_single_bit(stage.dims) ? std::optional(Home::none) : std::nullopt;
  return stage.real_before && !is_first ? std::nullopt : std::optional(Home::target);
}

}  // namespace

std::vector<Staging> plan_staging(const Transform& transform, ElementType complex,
                                  const Route& route, bool from_boxes, bool to_boxes) {
  const std::vector<Stage>& stages = route.stages;
  const std::size_t last = stages.size() - 1;
  std::vector<Staging> all(stages.size());
  const auto home_of = [&](std::size_t k) { return home_at_an_end(stages[k], k == 0, k == last); };
  const auto could_be_ring = [&](std::size_t k) { return (k == 0 || k == last) && !home_of(k); };
  const auto worth = [&](std::size_t k) {
    return stages[k].dims == 0 || all[k].when != When::whole ? 0 : could_be_ring(k) ? 3 : 1;
  };
  for (std::size_t k = 0; k < last; ++k) {
    if ((k == 0 && from_boxes) || (k + 1 == last && to_boxes)) continue;
    const Panels panels = all[k].leaving =
        choose_panels(transform, route.least_message_bytes / complex.bytes, stages[k],
                      stages[k + 1], {worth(k), worth(k + 1)});
    for (const std::size_t end : {k, k + 1}) {
      if (panels.count == 1 || worth(end) == 0 || has_dim(stages[end].dims, panels.dim)) continue;
      all[end].when = end == k ? When::before_leaving : When::on_arrival;
      all[end].is_ring = could_be_ring(end) && panels.count > 2;
    }
  }

  // Neighbours lie apart. The scratch takes the last stage that is held whole.
  for (std::size_t k = last + 1; k-- > 0;) {
    const bool is_spare = k == last ? all[k].is_ring : all[k + 1].home == Home::scratch;
    all[k].home = home_of(k).value_or(is_spare ? Home::spare : Home::scratch);
    all[k].may_borrow = k < last && (k + 1 < last || all[last].when == When::whole);
  }
  return all;
}

Sharding panel_sharding(const Sharding& whole, int dim, std::int64_t length) {
  Extents shape = whole.global_shape();
  std::vector<Placement> placements = whole.placements();
  shape[dim] = length;
  for (int axis = 0; axis < std::ssize(placements); ++axis) {
    if (!placements[axis].is_cut() || placements[axis].dim() != dim) continue;
    placements[axis] = Shard(dim);
    shape[dim] *= whole.mesh_shape().size(axis);
  }
  return {whole.mesh_shape(), shape, placements};
}

}  // namespace ostraka::detail::fft
