#include "axis_layout.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail {

std::shared_ptr<const AxisLayout> AxisLayout::along(const Grid& grid, int axis,
                                                    const RankList& ranks, const NodeMap& nodes) {
  const int size = grid.size[axis];
  if (nodes.largest_node() == 1) return std::make_shared<const AxisLayout>(size, 1);

  constexpr std::size_t most_cached = 32;
  thread_local std::deque<std::pair<std::uint64_t, std::shared_ptr<const AxisLayout>>> cache;
  const std::uint64_t key =
      hash_in(hash_in(hash_in(ranks.hash(), static_cast<std::int64_t>(nodes.hash())), size),
              grid.stride[axis]);
  for (const auto& [known, layout] : cache) {
    if (known == key) return layout;
  }
  std::vector<int> node_of_coordinate(size);
  for (int c = 0; c < size; ++c) node_of_coordinate[c] = nodes.node(ranks[c * grid.stride[axis]]);
  if (cache.size() == most_cached) cache.pop_front();
  return cache.emplace_back(key, std::make_shared<const AxisLayout>(node_of_coordinate)).second;
}

AxisLayout::AxisLayout(const std::vector<int>& node_of_coordinate)
    : size_(static_cast<int>(node_of_coordinate.size())), smallest_(size_), largest_(1) {
  if (!std::ranges::is_sorted(node_of_coordinate)) {
    coordinates_.resize(size_);
    std::iota(coordinates_.begin(), coordinates_.end(), 0);
    std::ranges::stable_sort(coordinates_, {}, [&](int c) { return node_of_coordinate[c]; });
    seats_.resize(size_);
    for (int seat = 0; seat < size_; ++seat) seats_[coordinates_[seat]] = seat;
  }
  const auto node_at = [&](int seat) { return node_of_coordinate[coordinate(seat)]; };
  first_seats_ = {0};
  for (int seat = 1; seat <= size_; ++seat) {
    if (seat < size_ && node_at(seat) == node_at(seat - 1)) continue;
    smallest_ = std::min(smallest_, seat - first_seats_.back());
    largest_ = std::max(largest_, seat - first_seats_.back());
    first_seats_.push_back(seat);
  }
  if (smallest_ == largest_) first_seats_ = {};
}

int AxisLayout::node_of(int seat) const {
  if (first_seats_.empty()) return seat / largest_;
  return static_cast<int>(std::ranges::upper_bound(first_seats_, seat) - first_seats_.begin()) - 1;
}

}  // namespace ostraka::detail
