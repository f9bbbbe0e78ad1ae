#include "parts/layout.hpp"

#include <algorithm>
#include <numeric>
#include <ostraka/comm/detail/mesh_state.hpp>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <ostraka/sharding/detail/run_math.hpp>

#include "engine/move_form.hpp"

namespace ostraka::detail {
namespace {

/// File systems serve smaller requests slowly, so work is not cut finer than this.
constexpr std::int64_t large_request = 256 << 10;
/// From this size on the engine writes with streaming stores, which measured faster than slabs that
/// stay in the cache.
constexpr std::int64_t most_slab_bytes = 8 << 20;

/// The first of `ranks` to take a turn at `bytes`, of which `used` are needed.
int take_turn(std::int64_t& dealt, std::int64_t bytes, int used, int ranks) {
  if (used == ranks) return 0;
  const auto first = static_cast<int>(dealt / large_request % ranks);
  dealt = saturating_add(dealt, bytes);
  return first;
}

/// The slowest dim that has an index for each part, or else the longest.
int dim_to_spread(const std::vector<std::int64_t>& extents, bool column_major, std::int64_t parts) {
  const int dims = static_cast<int>(extents.size());
  for (int level = dims - 1; level >= 0; --level) {
    const int dim = dim_at(level, dims, column_major);
    if (extents[dim] >= parts) return dim;
  }
  return static_cast<int>(std::max_element(extents.begin(), extents.end()) - extents.begin());
}

/// Sets the coordinates on `axes` to those of a row-major number.
void unravel(int number, const MeshShape& mesh, const std::vector<int>& axes,
             std::vector<int>& coordinates) {
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    coordinates[*axis] = number % mesh.size(*axis);
    number /= mesh.size(*axis);
  }
}

/// Whether several ranks hold the same indices under this kind of placement.
bool repeats(const Sharding& sharding, bool (Placement::*is_of_kind)() const) {
  for (int axis = 0; axis < sharding.mesh_shape().axes(); ++axis) {
    if ((sharding.placements()[axis].*is_of_kind)() && sharding.mesh_shape().size(axis) > 1) {
      return sharding.elements() > 0;
    }
  }
  return false;
}

}  // namespace

bool has_terms(const Sharding& sharding) { return repeats(sharding, &Placement::is_partial); }

bool has_copies(const Sharding& sharding) { return repeats(sharding, &Placement::is_replicate); }

Layout own_layout(const Holding& tensor) {
  return {without_partials(tensor.sharding),
          state_of(tensor.mesh).ranks,
          tensor.type,
          tensor.column_major,
          std::nullopt,
          tensor.chunk};
}

Layout spread_layout(const Holding& tensor, std::int64_t& dealt, bool first_copy_only) {
  const MeshShape& mesh = tensor.mesh.shape();
  std::vector<int> cutting, copying, sizes;
  std::vector<Placement> cuts;
  int pieces = 1;
  for (int axis = 0; axis < mesh.axes(); ++axis) {
    const Placement& placement = tensor.sharding.placements()[axis];
    (placement.is_cut() ? cutting : copying).push_back(axis);
    if (!placement.is_cut()) continue;
    sizes.push_back(mesh.size(axis));
    cuts.push_back(placement);
    pieces *= mesh.size(axis);
  }

  // The cut among the copies comes last, so that each takes a box of what it holds.
  const int copies = first_copy_only ? 1 : mesh.size() / pieces;
  const std::int64_t piece_bytes = tensor.sharding.elements() * tensor.type.bytes / pieces;
  const int parts =
      tensor.sharding.dims() == 0
          ? 1
          : static_cast<int>(std::clamp<std::int64_t>(piece_bytes / large_request, 1, copies));
  if (parts > 1) {
    sizes.push_back(parts);
    cuts.push_back(Shard(dim_to_spread(tensor.sharding.local_shape(0), tensor.column_major, parts),
                         Balanced{}));
  }

  const int first_copy = take_turn(dealt, piece_bytes, parts, copies);
  std::vector<int> ranks, coordinates(mesh.axes());
  for (int position = 0; position < pieces * parts; ++position) {
    unravel(position / parts, mesh, cutting, coordinates);
    unravel((first_copy + position % parts) % copies, mesh, copying, coordinates);
    ranks.push_back(tensor.mesh.comm_rank(mesh.rank_of(coordinates)));
  }
  return {Sharding(MeshShape(sizes), tensor.sharding.global_shape(), cuts),
          RankList(std::move(ranks)), tensor.type, tensor.column_major};
}

Layout slab_layout(const Holding& tensor, std::int64_t& dealt) {
  const std::vector<std::int64_t>& shape = tensor.sharding.global_shape();
  const int dims = tensor.sharding.dims();
  const int members = tensor.mesh.size();
  const std::int64_t share =
      std::max(ceil_div(tensor.sharding.elements(), members), large_request / tensor.type.bytes);
  const std::int64_t slab = std::min(share, slab_elements(tensor.mesh, tensor.type));
  DimArray round = tensor.chunk.empty() ? slab_extents(shape, tensor.column_major, slab)
                                        : chunk_box_extents(shape, tensor.chunk, slab);

  // Slabs are dealt along the fastest dims first, so that a round covers a stretch of the files.
  std::vector<int> sizes;
  std::vector<Placement> cuts;
  int used = 1;
  for (int level = 0; level < dims; ++level) {
    const int dim = dim_at(level, dims, tensor.column_major);
    const auto size =
        static_cast<int>(std::min<std::int64_t>(ceil_div(shape[dim], round[dim]), members / used));
    if (size <= 1) continue;
    sizes.push_back(size);
    cuts.push_back(BlockCyclic(dim, round[dim]));
    round[dim] *= size;
    used *= size;
  }

  const int first = take_turn(dealt, tensor.sharding.elements() * tensor.type.bytes, used, members);
  std::vector<int> ranks(used);
  for (int i = 0; i < used; ++i) ranks[i] = tensor.mesh.comm_rank((first + i) % members);
  return {Sharding(MeshShape(sizes), shape, cuts), RankList(std::move(ranks)), tensor.type,
          tensor.column_major, round};
}

bool has_long_runs(const Layout& layout, const Sharding& stored) {
  if (layout.ranks.size() == 1 || stored.elements() == 0) return true;
  // The first pieces stand for all, since every rank must come to the same answer.
  std::int64_t request = layout.type.bytes;
  for (int level = 0; level < stored.dims(); ++level) {
    const int dim = dim_at(level, stored.dims(), layout.column_major);
    const std::vector<Run> wanted = layout.sharding.runs(0, dim), kept = stored.runs(0, dim);
    if (wanted != kept && wanted.empty()) return false;
    const bool covered =
        wanted == kept || kept.empty() || wanted[0].length >= end_of(kept.back()) - kept[0].start;
    if (!covered) return request * wanted[0].length >= large_request;
    request *= stored.local_shape(0)[dim];
  }
  return true;
}

std::int64_t slab_elements(const Mesh& mesh, ElementType type) {
  // The move of a slab takes up to twice its size of the workspace.
  const std::int64_t bytes = std::min(most_slab_bytes, mesh.settings().workspace_bytes / 4);
  return std::max<std::int64_t>(1, bytes / type.bytes);
}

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

}  // namespace ostraka::detail
