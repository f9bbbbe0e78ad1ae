#pragma once

#include <cstdint>
#include <optional>
#include <ostraka/sharding/sharding.hpp>
#include <vector>

namespace ostraka::cli {

/// Consecutive indices of a dim that have the same owners.
struct Band {
  std::int64_t start = 0;
  std::int64_t stop = 0;
  /// What the axes that cut this dim add to an owner's rank. Summed over the dims, it gives the
  /// lowest owner. It has no value for indices that the picture leaves out.
  std::optional<int> rank_part;
};

/// Bands that cover a dim. If there are more than `most`, only the first ones, the last, and those
/// that start at the piece of the rank `focus` have owners. The time does not grow with the extent.
std::vector<Band> bands_of(const Sharding& sharding, int dim, std::size_t most,
                           std::optional<int> focus);

/// How far apart the ranks are that differ by one along an axis.
int rank_stride(const MeshShape& mesh, int axis);

}  // namespace ostraka::cli
