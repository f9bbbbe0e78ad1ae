#pragma once

// Ownership and values computed the slow and obvious way, from the definitions of the placements.
// Nothing here uses the library's runs, cuts or plans.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <ostraka/sharding/sharding.hpp>
#include <vector>

namespace ostraka::test {

using Indices = std::vector<std::int64_t>;

/// Part `r` of `n` parts of ceil(size / n).
inline Indices even_part(const Indices& all, std::int64_t n, std::int64_t r) {
  const auto size = static_cast<std::int64_t>(all.size());
  const std::int64_t chunk = size / n + (size % n != 0 ? 1 : 0);
  return {all.begin() + std::min(size, r * chunk), all.begin() + std::min(size, (r + 1) * chunk)};
}

/// What coordinate `r` of `n` keeps of `all`, which is part number `earlier` of the earlier cuts.
inline Indices reference_cut(const Indices& all, const Placement& cut, int n, int r, int earlier) {
  using Kind = Placement::Kind;
  if (cut.kind() == Kind::shard) return even_part(all, n, r);
  const auto size = static_cast<std::int64_t>(all.size());
  Indices kept;
  if (cut.kind() == Kind::strided) {
    for (std::int64_t g = 0; g < std::min(cut.factor(), size); ++g) {
      const Indices part = even_part(even_part(all, cut.factor(), g), n, r);
      kept.insert(kept.end(), part.begin(), part.end());
    }
  } else if (cut.kind() == Kind::block_cyclic) {
    for (std::int64_t i = 0; i < size; ++i) {
      if ((i / cut.block() + cut.first()) % n == r) kept.push_back(all[i]);
    }
  } else {
    const auto size_of = [&](int part) {
      return cut.kind() == Kind::sizes ? cut.sizes()[earlier * n + part]
                                       : size / n + (part < size % n ? 1 : 0);
    };
    auto first = all.begin();
    for (int part = 0; part < r; ++part) first += size_of(part);
    kept.assign(first, first + size_of(r));
  }
  return kept;
}

/// A rank's global indices along a dim, in local order.
inline Indices reference_indices(const MeshShape& mesh, const std::vector<Placement>& placements,
                                 std::int64_t extent, int rank, int dim) {
  Indices indices(extent);
  std::iota(indices.begin(), indices.end(), 0);
  int earlier = 0;
  for (int axis = 0; axis < static_cast<int>(placements.size()); ++axis) {
    if (!placements[axis].is_cut() || placements[axis].dim() != dim) continue;
    const int r = mesh.coordinate(rank, axis);
    indices = reference_cut(indices, placements[axis], mesh.size(axis), r, earlier);
    earlier = earlier * mesh.size(axis) + r;
  }
  return indices;
}

inline Indices reference_indices(const Sharding& sharding, int rank, int dim) {
  return reference_indices(sharding.mesh_shape(), sharding.placements(),
                           sharding.global_shape()[dim], rank, dim);
}

/// The row-major global number of each element of a rank's piece, in row-major local order.
inline Indices reference_elements(const Sharding& sharding, int rank) {
  Indices elements{0};
  for (int dim = 0; dim < sharding.dims(); ++dim) {
    const Indices indices = reference_indices(sharding, rank, dim);
    Indices longer;
    for (const std::int64_t outer : elements) {
      for (const std::int64_t i : indices) {
        longer.push_back(outer * sharding.global_shape()[dim] + i);
      }
    }
    elements = std::move(longer);
  }
  return elements;
}

/// The row-major number of a rank's coordinates on the `P` axes: which term it holds.
inline int reference_term(const Sharding& sharding, int rank) {
  const MeshShape& mesh = sharding.mesh_shape();
  int term = 0;
  for (int axis = 0; axis < mesh.axes(); ++axis) {
    if (sharding.placements()[axis].is_partial()) {
      term = term * mesh.size(axis) + mesh.coordinate(rank, axis);
    }
  }
  return term;
}

template <class T>
T reference_combine(ReduceOp op, T a, T b) {
  if (op == ReduceOp::max) return std::max(a, b);
  if (op == ReduceOp::min) return std::min(a, b);
  return op == ReduceOp::prod ? a * b : a + b;
}

/// The row-major global tensor that the ranks' row-major pieces stand for. Terms are combined in
/// coordinate order, and copies are read at coordinate 0.
template <class T>
std::vector<T> reference_value(const Sharding& sharding,
                               const std::vector<std::vector<T>>& pieces) {
  const MeshShape& mesh = sharding.mesh_shape();
  ReduceOp op = ReduceOp::sum;
  int divisor = 1;
  for (int axis = 0; axis < mesh.axes(); ++axis) {
    const Placement& placement = sharding.placements()[axis];
    if (placement.is_partial()) op = placement.op();
    if (placement.is_partial() && op == ReduceOp::avg) divisor *= mesh.size(axis);
  }
  std::vector<T> value(sharding.elements());
  for (int rank = 0; rank < mesh.size(); ++rank) {
    bool later_copy = false;
    for (int axis = 0; axis < mesh.axes(); ++axis) {
      if (sharding.placements()[axis].is_replicate() && mesh.coordinate(rank, axis) > 0) {
        later_copy = true;
      }
    }
    if (later_copy) continue;
    const bool first_term = reference_term(sharding, rank) == 0;
    const Indices elements = reference_elements(sharding, rank);
    for (std::size_t i = 0; i < elements.size(); ++i) {
      T& total = value[elements[i]];
      total = first_term ? pieces[rank][i] : reference_combine(op, total, pieces[rank][i]);
    }
  }
  for (T& total : value) total /= static_cast<T>(divisor);
  return value;
}

}  // namespace ostraka::test
