#include <algorithm>
#include <ostraka/sharding/sharding.hpp>
#include <ostraka/view/index_map.hpp>

namespace ostraka {

IndexMap::IndexMap(const Sharding& sharding, int rank) {
  if (rank < 0) return;
  const std::vector<std::int64_t> extents = sharding.local_shape(rank);
  int used = 0;
  for (int d = 0; d < sharding.dims(); ++d) {
    if (extents[d] == 0) continue;
    const std::vector<detail::Cut> cuts = detail::cuts(sharding, rank, d);
    std::copy(cuts.begin(), cuts.end(), cuts_ + used);
    dims_[d] = {0, extents[d], used, used + static_cast<int>(cuts.size())};
    const std::int64_t first = global(d, 0);
    if (global(d, extents[d] - 1) - first == extents[d] - 1) {
      dims_[d] = {first, extents[d], used, used};
    }
    used = dims_[d].last;
  }
}

}  // namespace ostraka
