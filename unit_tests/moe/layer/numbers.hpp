// Whole tensors, which every rank holds.
#pragma once

#include <ostraka/view/any_sharded_view.hpp>
#include <support/random_sharding.hpp>
#include <vector>

namespace ostraka::test {

/// Row-major.
struct Numbers {
  Numbers() = default;
  Numbers(const Shape& extents, std::vector<double> given = {});

  double& operator()(std::int64_t i, std::int64_t j) { return values[i * shape[1] + j]; }
  double operator()(std::int64_t i, std::int64_t j) const { return values[i * shape[1] + j]; }
  double operator()(std::int64_t i, std::int64_t j, std::int64_t k) const {
    return values[(i * shape[1] + j) * shape[2] + k];
  }

  std::vector<std::int64_t> shape;
  std::vector<double> values;
};

/// Between -1 and 1, in so many steps on each side.
Numbers random_numbers(RandomShardings& random, const Shape& shape, int steps = 1000003);

double inner_product(const Numbers& a, const Numbers& b);
/// Infinite for different shapes or a NaN.
double largest_difference(const Numbers& a, const Numbers& b);

/// In the default memory space. The memory order differs from rank to rank.
AnyShardedView spread(const Numbers& numbers, const Mesh& mesh, const PlacementSpec& placements,
                      ElementType type = element_type_of<double>);
/// The same, with NaN for a call to overwrite.
AnyShardedView unwritten(const Shape& shape, const Mesh& mesh, const PlacementSpec& placements,
                         ElementType type = element_type_of<double>);
/// Collective. Ranks outside the mesh get zeros.
Numbers whole(const AnyShardedView& view);

/// A mesh of all ranks with some of the axes dp, ep and tp, in any order.
Mesh random_expert_mesh(RandomShardings& random);

}  // namespace ostraka::test
