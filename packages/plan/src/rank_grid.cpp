#include "rank_grid.hpp"

#include <algorithm>
#include <functional>
#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail {

RankGrid::RankGrid(int first, std::vector<Axis> axes) : first_(first) {
  std::ranges::sort(axes, std::greater(), &Axis::rank_stride);
  for (const Axis& axis : axes) {
    if (axis.count == 1) continue;
    const std::int64_t count = axis.count;
    if (!axes_.empty() && axes_.back().rank_stride == count * axis.rank_stride &&
        axes_.back().position_stride == count * axis.position_stride) {
      axes_.back() = {axes_.back().count * axis.count, axis.rank_stride, axis.position_stride};
    } else {
      axes_.push_back(axis);
    }
  }
}

std::optional<RankGrid> RankGrid::find(std::span<const int> ranks) {
  const int size = static_cast<int>(ranks.size());
  std::vector<Axis> axes;
  for (int step = 1; step < size; step *= axes.back().count) {
    Axis& axis = axes.emplace_back(Axis{2, ranks[step] - ranks[0], step});
    for (int at = 2 * step; at < size && ranks[at] - ranks[at - step] == axis.rank_stride;
         at += step) {
      ++axis.count;
    }
    if (size % (step * axis.count) != 0) return {};
  }
  std::ranges::sort(axes, {}, &Axis::rank_stride);
  std::int64_t span = 0;
  for (const Axis& axis : axes) {
    if (axis.rank_stride <= span) return {};
    span += std::int64_t{axis.count - 1} * axis.rank_stride;
  }
  if (ranks[0] + span != ranks.back()) return {};
  RankGrid grid(ranks[0], std::move(axes));
  for (int position = 0; position < size; ++position) {
    if (grid.rank(position) != ranks[position]) return {};
  }
  return grid;
}

int RankGrid::size() const {
  int product = 1;
  for (const Axis& axis : axes_) product *= axis.count;
  return product;
}

int RankGrid::rank(int position) const {
  int sum = first_;
  for (const Axis& axis : axes_) {
    sum += position / axis.position_stride % axis.count * axis.rank_stride;
  }
  return sum;
}

int RankGrid::position(int rank) const {
  int rest = rank - first_;
  int sum = 0;
  for (const Axis& axis : axes_) {
    if (rest < 0 || rest / axis.rank_stride >= axis.count) return -1;
    sum += rest / axis.rank_stride * axis.position_stride;
    rest %= axis.rank_stride;
  }
  return rest == 0 ? sum : -1;
}

int RankGrid::count_below(int rank) const {
  int rest = std::max(rank - first_, 0);
  int inner = size();
  int below = 0;
  for (const Axis& axis : axes_) {
    if (rest / axis.rank_stride >= axis.count) return below + inner;
    inner /= axis.count;
    below += rest / axis.rank_stride * inner;
    rest %= axis.rank_stride;
  }
  return below + (rest > 0 ? 1 : 0);
}

std::uint64_t RankGrid::hash() const {
  std::uint64_t hash = hash_in(0, first_);
  for (const Axis& axis : axes_) {
    hash = hash_in(hash_in(hash_in(hash, axis.count), axis.rank_stride), axis.position_stride);
  }
  return hash;
}

RankGrid RankGrid::ascending() const {
  std::vector<Axis> axes = axes_;
  int inner = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    axis->position_stride = inner;
    inner *= axis->count;
  }
  return {first_, std::move(axes)};
}

std::optional<RankGrid> RankGrid::along(const Grid& mesh, std::span<const int> axes,
                                        int origin) const {
  std::vector<Axis> kept;
  int inner = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); inner *= mesh.size[*axis++]) {
    const int step = mesh.stride[*axis], end = step * mesh.size[*axis];
    for (const Axis& own : axes_) {
      const int own_end = own.position_stride * own.count;
      const int low = std::max(step, own.position_stride), high = std::min(end, own_end);
      if (low >= high) continue;
      if (low % step + low % own.position_stride + high % low + end % high + own_end % high > 0) {
        return {};
      }
      kept.push_back({high / low, low / own.position_stride * own.rank_stride, low / step * inner});
    }
  }
  return RankGrid(rank(origin), std::move(kept));
}

bool RankGrid::varies(std::int64_t unit) const {
  return std::ranges::any_of(axes_, [&](const Axis& axis) {
    return axis.rank_stride <= unit && unit < std::int64_t{axis.rank_stride} * axis.count;
  });
}

// Ranks are written in digits, each of which a grid either fixes or takes in all its values.
std::optional<RankGrid> RankGrid::intersection(const RankGrid& other) const {
  std::vector<std::int64_t> units{1};
  for (const RankGrid* grid : {this, &other}) {
    for (const Axis& axis : grid->axes_) {
      units.insert(units.end(), {axis.rank_stride, std::int64_t{axis.rank_stride} * axis.count});
    }
  }
  std::ranges::sort(units);
  bool meet = first_ / units.back() == other.first_ / units.back();
  std::int64_t first = first_ - first_ % units.back();
  std::vector<Axis> axes;
  for (std::size_t i = 0; i + 1 < units.size(); ++i) {
    const std::int64_t unit = units[i], count = units[i + 1] / unit;
    const std::int64_t mine = first_ / unit % count, theirs = other.first_ / unit % count;
    const bool i_vary = varies(unit), they_vary = other.varies(unit);
    if (units[i + 1] % unit != 0 || (i_vary && mine != 0) || (they_vary && theirs != 0)) return {};
    if (i_vary && they_vary) axes.push_back({static_cast<int>(count), static_cast<int>(unit), 0});
    meet = meet && (i_vary || they_vary || mine == theirs);
    first += std::max(mine, theirs) * unit;
  }
  return meet ? RankGrid(static_cast<int>(first), std::move(axes)).ascending() : RankGrid(0, {{0}});
}

int GridUnion::rank(int position) const {
  int low = 0;
  for (int high = std::max(a.highest(), b.highest()); low < high;) {
    const int middle = high - (high - low) / 2;
    if (count_below(middle) <= position) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

int GridUnion::position(int rank) const {
  return a.position(rank) < 0 && b.position(rank) < 0 ? -1 : count_below(rank);
}

}  // namespace ostraka::detail
