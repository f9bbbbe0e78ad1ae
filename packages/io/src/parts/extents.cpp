#include "parts/extents.hpp"

#include <algorithm>
#include <numeric>
#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail {

DimArray slab_extents(std::span<const std::int64_t> shape, bool column_major,
                      std::int64_t elements) {
  const int dims = static_cast<int>(shape.size());
  DimArray extents{};
  for (int level = 0; level < dims; ++level) {
    const int dim = dim_at(level, dims, column_major);
    extents[dim] = std::max<std::int64_t>(1, std::min(shape[dim], elements));
    elements /= extents[dim];
  }
  return extents;
}

DimArray chunk_box_extents(std::span<const std::int64_t> shape, std::span<const std::int64_t> chunk,
                           std::int64_t elements) {
  std::vector<std::int64_t> grid(shape.size());
  for (std::size_t dim = 0; dim < shape.size(); ++dim) grid[dim] = ceil_div(shape[dim], chunk[dim]);
  DimArray extents =
      slab_extents(grid, false, std::max<std::int64_t>(1, elements / elements_in(chunk)));
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    extents[dim] = std::min(shape[dim], extents[dim] * chunk[dim]);
  }
  return extents;
}

std::int64_t elements_in(std::span<const std::int64_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies<>());
}

void for_each_box(const std::vector<std::int64_t>& shape, const DimArray& extents,
                  bool column_major, const std::function<bool(const Box&)>& visit) {
  const int dims = static_cast<int>(shape.size());
  DimArray corner{};
  for (bool more = true; more;) {
    Box box;
    for (int d = 0; d < dims; ++d) box[d] = {corner[d], std::min(shape[d], corner[d] + extents[d])};
    if (!visit(box)) return;
    more = false;
    for (int level = 0; level < dims && !more; ++level) {
      const int dim = dim_at(level, dims, column_major);
      more = box[dim].end < shape[dim];
      corner[dim] = more ? box[dim].end : 0;
    }
  }
}

}  // namespace ostraka::detail
