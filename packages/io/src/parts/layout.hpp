// Which rank reads or writes which elements of a tensor.
#pragma once

#include <optional>
#include <ostraka/io/detail/tensor_file.hpp>
#include <ostraka/plan/detail/rank_list.hpp>

namespace ostraka::detail {

/// What each rank exchanges with the files. It is the same on all ranks.
struct Layout {
  Sharding sharding;  ///< Without `P`.
  RankList ranks;
  ElementType type;  ///< As in the files.
  bool column_major = false;
  /// If set, the elements come from or go to other ranks, one box of these extents at a time.
  /// Otherwise a rank's elements are a box of its own piece.
  std::optional<DimArray> round{};
  /// If not empty, the extents of the chunks that a rank should read all at once or not at all.
  std::vector<std::int64_t> chunk{};
};

/// A tensor as the ranks hold it, and the form of its elements in the files.
struct Holding {
  const Mesh& mesh;
  const Sharding& sharding;
  ElementType type;
  bool column_major;
  std::vector<std::int64_t> chunk{};  ///< As in `Layout`.
};

/// Each rank takes its own piece, copies and terms included.
Layout own_layout(const Holding& tensor);

// The next two give each element to one rank. Small tensors need few ranks, and those take turns:
// `dealt` counts the bytes of such tensors so far.

/// The holders of a piece's copies each take a part of it, or the first takes all. The tensor must
/// have no terms.
Layout spread_layout(const Holding& tensor, std::int64_t& dealt, bool first_copy_only);
/// The ranks take slabs that are contiguous in the files' order, or made of whole chunks. A chunk
/// must fit in a slab.
Layout slab_layout(const Holding& tensor, std::int64_t& dealt);

bool has_terms(const Sharding& sharding);
bool has_copies(const Sharding& sharding);

/// Whether ranks that go straight to the stored pieces would make large requests.
bool has_long_runs(const Layout& layout, const Sharding& stored);

/// The most elements that a rank stages at a time.
std::int64_t slab_elements(const Mesh& mesh, ElementType type);
/// The extents of the largest box of at most `elements` that is contiguous in an array.
DimArray slab_extents(std::span<const std::int64_t> shape, bool column_major,
                      std::int64_t elements);
/// The same for a box of whole chunks in row-major order, which has at least one.
DimArray chunk_box_extents(std::span<const std::int64_t> shape, std::span<const std::int64_t> chunk,
                           std::int64_t elements);
std::int64_t elements_in(std::span<const std::int64_t> extents);

/// The dim at a level of an order, where level 0 is the fastest.
inline int dim_at(int level, int dims, bool column_major) {
  return column_major ? level : dims - 1 - level;
}

/// A tensor in one piece.
inline Sharding uncut(const Shape& shape) { return {MeshShape(), shape, PlacementSpec()}; }

}  // namespace ostraka::detail
