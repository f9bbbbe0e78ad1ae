// The shardings under which a result leaves every element where it is, and in its local order.
#pragma once

#include <optional>
#include <ostraka/sharding/sharding.hpp>

#include "reshaping.hpp"

namespace ostraka::detail::shapes {

/// The placements of `reshaping.to`, for as many of the first axes as carry over.
std::vector<Placement> carry_axes(const MeshShape& mesh, const Reshaping& reshaping,
                                  const std::vector<Placement>& placements);

std::optional<Sharding> carry_reshape(const Sharding& from, const Reshaping& reshaping);

/// The positions `first + k * step` for k below `count`.
struct Progression {
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::int64_t count = 0;
};

/// Nothing also if the slice is not evenly spaced in some rank's piece.
std::optional<Sharding> carry_slice(const Sharding& from, int dim, const Progression& slice);

/// The local indices of a slice that carries over.
Progression local_slice(const Sharding& from, int rank, int dim, const Progression& slice);

/// The parts must differ in nothing but their extent along `dim` and the kinds of its cuts.
std::optional<Sharding> carry_concat(std::span<const Sharding> parts, int dim);

inline bool cuts_dim(const Placement& placement, int dim) {
  return placement.is_cut() && placement.dim() == dim;
}

/// The placements with a plain `S` for each cut of the dim. Slices and repeats of those carry over.
inline std::vector<Placement> with_plain_cuts(std::vector<Placement> placements, int dim) {
  for (Placement& placement : placements) {
    if (cuts_dim(placement, dim)) placement = Shard(dim);
  }
  return placements;
}

}  // namespace ostraka::detail::shapes
