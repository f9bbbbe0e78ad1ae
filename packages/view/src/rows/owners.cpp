#include <ostraka/sharding/detail/arithmetic.hpp>
#include <ostraka/view/detail/owners.hpp>

#include "sharding/sharding_state.hpp"

namespace ostraka::detail {

Owners::Owners(const Sharding& sharding, int position, std::vector<std::int64_t>& bounds)
    : position_(std::max(position, 0)) {
  const ShardingState& state = state_of(sharding);
  int levels = 0;
  for (int dim = 0; dim < state.dims(); ++dim) {
    extents_[dim] = state.shape[dim];
    for (const AxisCut& cut : state.cuts[dim]) {
      const int axis = cut.axis();
      const Placement& placement = state.placements[axis];
      Level level{placement.kind(),
                  axis,
                  cut.size(),
                  state.grid.stride[axis],
                  state.grid.coordinate(position_, axis),
                  std::max(placement.factor(), placement.block()),
                  placement.first()};
      if (level.kind == Placement::Kind::shard) {
        level.step = levels == first_level_[dim] ? ceil_div(extents_[dim], cut.size()) : 0;
      }
      if (cut.lists_sizes()) level.first = std::ssize(bounds);
      for (std::size_t i = 0; i < placement.sizes().size(); ++i) {
        if (i % cut.size() == 0) bounds.push_back(0);
        bounds.push_back(bounds.back() + placement.sizes()[i]);
      }
      levels_[levels++] = level;
    }
    first_level_[dim + 1] = levels;
  }
}

}  // namespace ostraka::detail
