#include "ops/sharding_change.hpp"

#include <algorithm>
#include <ostraka/plan/cost.hpp>

#include "sharding/coordinate_sample.hpp"
#include "sharding/run_math.hpp"
#include "sharding/sharding_state.hpp"

namespace ostraka::detail {
namespace {

/// Whether two cuts of one axis give every coordinate the same positions.
bool cut_alike(const AxisCut& a, const AxisCut& b, Parent parent) {
  const auto runs_of = [&](const AxisCut& cut, int coordinate) {
    std::array<Run, 2> runs{};
    int count = 0;
    for_each_run(cut.cut(parent, coordinate), [&](const Run& run) { runs[count++] = run; });
    return runs;
  };
  CoordinateSample sample(a.size(), false);
  sample.add(a, parent);
  sample.add(b, parent);
  return std::ranges::all_of(sample.coordinates(), [&](int coordinate) {
    return runs_of(a, coordinate) == runs_of(b, coordinate);
  });
}

/// The same for cut number `level` of two lists, under each part that the earlier ones make.
bool cut_alike(std::span<const AxisCut> a, const AxisCut& b, std::size_t level, Parent parent) {
  return for_sampled_parts(a.first(level), parent, a[level].lists_sizes() || b.lists_sizes(),
                           [&](Parent part) { return cut_alike(a[level], b, part); });
}

/// How many of a dim's first cuts both shardings have.
std::size_t shared_cuts(const ShardingState& from, const ShardingState& to, int dim) {
  std::size_t level = 0;
  for (; level < std::min(from.cuts[dim].size(), to.cuts[dim].size()); ++level) {
    const int axis = from.cuts[dim][level].axis();
    if (axis != to.cuts[dim][level].axis()) break;
    if (from.placements[axis] == to.placements[axis]) continue;
    if (!cut_alike(from.cuts[dim], to.cuts[dim][level], level, {from.shape[dim], 0})) break;
  }
  return level;
}

bool is_additive(const Placement& placement) {
  return placement.op() == ReduceOp::sum || placement.op() == ReduceOp::avg;
}

/// Whether the position's new piece is longer than its old one in some dim, or starts outside it.
bool lacks_elements(const Sharding& from, const Sharding& to, int position) {
  const Extents before = from.local_shape(position), after = to.local_shape(position);
  if (std::ranges::count(after, 0) > 0) return false;
  Extents first = to.global_offset(position);
  for (int dim = 0; dim < from.dims(); ++dim) {
    for (const Cut& cut : cuts(from, position, dim)) {
      first[dim] = cut.from_parent(first[dim]);
      if (first[dim] < 0 || after[dim] > before[dim]) return true;
    }
  }
  return false;
}

}  // namespace

ChangeEstimate estimate_change(const Sharding& from_sharding, const Sharding& to_sharding) {
  const ShardingState& from = state_of(from_sharding);
  const ShardingState& to = state_of(to_sharding);
  Change change = Change::none;
  const auto at_least = [&](Change least) { change = std::max(change, least); };

  Axes scattered = 0;  // They cut the source in a way that the target does not keep.
  for (int dim = 0; dim < from.dims(); ++dim) {
    const std::size_t shared = shared_cuts(from, to, dim);
    for (const AxisCut& cut : std::span(from.cuts[dim]).subspan(shared)) {
      if (!to.placements[cut.axis()].is_partial()) scattered |= only(cut.axis());
    }
    for (const AxisCut& cut : std::span(to.cuts[dim]).subspan(shared)) {
      at_least(cut.contiguous() ? Change::sliced : Change::copied);
    }
  }
  Axes reduced = 0;
  Axes kept = 0;
  Axes readers = 0;
  for (int axis = 0; axis < from.grid.axes; ++axis) {
    const Placement& source = from.placements[axis];
    const Placement& target = to.placements[axis];
    if (from.grid.size[axis] == 1) continue;
    if (target.is_replicate()) readers |= only(axis);
    if (target.is_partial() && source != target) at_least(Change::copied);
    if (!source.is_partial()) continue;
    const bool stays =
        source == target || (target.is_partial() && is_additive(source) && is_additive(target));
    (stays ? kept : reduced) |= only(axis);
  }
  if ((scattered | reduced) == 0) return {change};
  if (from.elements == 0) return {Change::copied};

  const auto count = [&](Axes axes) { return static_cast<double>(from.grid.count(axes)); };
  // Each element is reduced by one of its readers, who may hold a term, and copied to the others.
  const double per_element =
      reduced == 0 ? count(readers) * (1 - 1 / count(scattered))
                   : count(reduced) - 1 / count(scattered & ~readers) + count(readers) - 1;
  return {Change::sent,
          per_element * count(kept) * static_cast<double>(from.elements) / from.grid.positions,
          scattered | reduced};
}

bool sends_elements(const Sharding& from, const Sharding& to) {
  if (from.mesh_shape() != to.mesh_shape()) return true;
  if (estimate_change(from, to).change != Change::sent) return false;
  // Counting for all ranks takes long, and one of a few nearly always has something to receive.
  const Grid& grid = state_of(from).grid;
  std::vector<int> positions{0, grid.positions - 1};
  bool needs_whole_pieces = true;
  for (int axis = 0; axis < grid.axes; ++axis) {
    if (grid.size[axis] == 1) continue;
    const bool had_terms = from.placements()[axis].is_partial();
    const bool has_terms = to.placements()[axis].is_partial();
    if (had_terms && !has_terms) return true;
    needs_whole_pieces = needs_whole_pieces && (had_terms || !has_terms);
    positions.push_back(grid.stride[axis]);
  }
  const auto lacks = [&](int position) { return lacks_elements(from, to, position); };
  return (needs_whole_pieces && std::ranges::any_of(positions, lacks)) ||
         redistribute_cost(from, to, 1, {}, {}, Strategy::direct).received > 0;
}

}  // namespace ostraka::detail
