#pragma once

#include <cstdint>
#include <ostraka/sharding/sharding.hpp>
#include <random>
#include <support/reference.hpp>
#include <utility>
#include <vector>

namespace ostraka::test {

/// Seeded random meshes, shapes and shardings. A seed gives the same ones on every platform.
class RandomShardings {
 public:
  explicit RandomShardings(std::uint64_t seed) : engine_(seed) {}

  /// From `low` to `high`, both included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int n) { return between(1, n) == 1; }

  /// `count` different ranks below `ranks`, in any order.
  std::vector<int> rank_list(int count, int ranks) {
    std::vector<int> list(ranks);
    std::iota(list.begin(), list.end(), 0);
    for (int i = 0; i < count; ++i) std::swap(list[i], list[between(i, ranks - 1)]);
    list.resize(count);
    return list;
  }

  /// A mesh of exactly `ranks` ranks. Some axes may have size 1.
  MeshShape mesh(int ranks, int most_axes = 3) {
    std::vector<int> sizes(between(1, most_axes), 1);
    for (int factor = 2; ranks > 1;) {
      if (ranks % factor != 0) {
        ++factor;
        continue;
      }
      sizes[between(0, static_cast<int>(sizes.size()) - 1)] *= factor;
      ranks /= factor;
    }
    return MeshShape(sizes);
  }

  /// Now and then a scalar, or a shape with an extent of 0.
  std::vector<std::int64_t> shape(int most_dims = 3, int largest_extent = 12) {
    std::vector<std::int64_t> extents(one_in(25) ? 0 : between(1, most_dims));
    for (std::int64_t& extent : extents) extent = one_in(40) ? 0 : between(1, largest_extent);
    return extents;
  }

  ReduceOp op() { return static_cast<ReduceOp>(between(0, 4)); }

  /// Any placements but `P`.
  Sharding sharding(const MeshShape& mesh, const std::vector<std::int64_t>& shape) {
    return make(mesh, shape, nullptr);
  }

  /// Any placements, with `P(op)` on about a third of the axes. `avg` comes mixed with `sum`.
  Sharding sharding(const MeshShape& mesh, const std::vector<std::int64_t>& shape, ReduceOp op) {
    return make(mesh, shape, &op);
  }

 private:
  Sharding make(const MeshShape& mesh, const std::vector<std::int64_t>& shape, const ReduceOp* op) {
    std::vector<Placement> placements;
    for (int axis = 0; axis < mesh.axes(); ++axis) {
      if (op != nullptr && one_in(3)) {
        placements.push_back(Partial(*op == ReduceOp::avg && one_in(3) ? ReduceOp::sum : *op));
      } else if (shape.empty() || one_in(4)) {
        placements.push_back(Replicate());
      } else {
        placements.push_back(cut(mesh, shape, placements));
      }
    }
    return {mesh, shape, placements};
  }

  Placement cut(const MeshShape& mesh, const std::vector<std::int64_t>& shape,
                const std::vector<Placement>& earlier) {
    const int size = mesh.size(static_cast<int>(earlier.size()));
    const int dim = between(0, static_cast<int>(shape.size()) - 1);
    const int step = between(1, one_in(5) ? static_cast<int>(shape[dim]) + 2 : 4);
    switch (between(0, 6)) {
      case 0:
        return Shard(dim, Balanced{});
      case 1:
        return Shard(dim, sizes(mesh, shape[dim], dim, earlier));
      case 2:
        return StridedShard(dim, step);
      case 3:
      case 4:
        return BlockCyclic(dim, step, between(0, size - 1));
      default:
        return Shard(dim);
    }
  }

  std::vector<int> sizes(const MeshShape& mesh, std::int64_t extent, int dim,
                         const std::vector<Placement>& earlier) {
    const int axes = static_cast<int>(earlier.size());
    std::vector<int> list;
    for (int rank = 0; rank < mesh.size(); ++rank) {
      bool first_of_part = true;
      for (int axis = 0; axis < mesh.axes(); ++axis) {
        const bool cuts = axis < axes && earlier[axis].is_cut() && earlier[axis].dim() == dim;
        if (!cuts && mesh.coordinate(rank, axis) > 0) first_of_part = false;
      }
      if (!first_of_part) continue;
      auto left = static_cast<int>(reference_indices(mesh, earlier, extent, rank, dim).size());
      for (int parts = mesh.size(axes); parts > 0; --parts) {
        list.push_back(parts == 1 ? left : between(0, std::min(left, 2 * left / parts + 1)));
        left -= list.back();
      }
    }
    return list;
  }

  std::mt19937_64 engine_;
};

}  // namespace ostraka::test
