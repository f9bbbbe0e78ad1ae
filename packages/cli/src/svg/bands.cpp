#include "svg/bands.hpp"

#include <algorithm>
#include <map>

namespace ostraka::cli {
namespace {

/// One dim alone, on only the axes that cut it, where every index has exactly one owner.
class Line {
 public:
  Line(const Sharding& sharding, int dim) {
    const MeshShape& mesh = sharding.mesh_shape();
    std::vector<int> sizes;
    std::vector<Placement> cuts;
    for (int axis = 0; axis < mesh.axes(); ++axis) {
      const Placement& placement = sharding.placements()[axis];
      if (!placement.is_cut() || placement.dim() != dim) continue;
      sizes.push_back(mesh.size(axis));
      cuts.push_back(placement.with_dim(0));
      rank_strides_.push_back(rank_stride(mesh, axis));
    }
    line_ = Sharding(MeshShape(sizes), {sharding.global_shape()[dim]}, cuts);
  }

  Band band_at(std::int64_t index) const {
    const int owner = line_.owners({index}).front();
    Band band{index, index + 1, 0};
    for (int axis = 0; axis < line_.mesh_shape().axes(); ++axis) {
      *band.rank_part += line_.mesh_shape().coordinate(owner, axis) * rank_strides_[axis];
    }
    for (Run run : line_.runs(owner, 0)) {
      if (run.start > index) break;
      if (run.stride == run.length) run.length = run.stride = run.length * run.count;
      band.start = run.start + (index - run.start) / run.stride * run.stride;
      band.stop = band.start + run.length;
    }
    return band;
  }

 private:
  Sharding line_;
  std::vector<int> rank_strides_;
};

}  // namespace

int rank_stride(const MeshShape& mesh, int axis) {
  int stride = 1;
  for (int later = axis + 1; later < mesh.axes(); ++later) stride *= mesh.size(later);
  return stride;
}

std::vector<Band> bands_of(const Sharding& sharding, int dim, std::size_t most,
                           std::optional<int> focus) {
  const std::int64_t extent = sharding.global_shape()[dim];
  const Line line(sharding, dim);
  std::map<std::int64_t, Band> shown;
  const auto show_from = [&](std::int64_t index, std::size_t count) {
    for (; index < extent && count > 0; --count) {
      const Band band = line.band_at(index);
      shown[band.start] = band;
      index = band.stop;
    }
    return index == extent;
  };
  if (!show_from(0, most)) {
    shown.clear();
    show_from(0, most / 2);
    if (focus) show_from(sharding.global_offset(*focus)[dim], 2);
    show_from(extent - 1, 1);
  }

  std::vector<Band> bands;
  std::int64_t covered = 0;
  for (const auto& [start, band] : shown) {
    if (start > covered) bands.push_back({covered, start, std::nullopt});
    bands.push_back(band);
    covered = band.stop;
  }
  return bands;
}

}  // namespace ostraka::cli
