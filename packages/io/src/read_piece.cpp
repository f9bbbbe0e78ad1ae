#include <algorithm>
#include <optional>
#include <ostraka/io/detail/read_piece.hpp>
#include <ostraka/io/detail/visit_number.hpp>

#include "span_reader.hpp"

namespace ostraka::detail {
namespace {

/// One level of the walk over a piece. Steps are in bytes.
struct Level {
  std::vector<Run> runs;
  std::int64_t file_step;
  std::int64_t target_step;
};

/// The piece's dims in the file's order, fastest first. A dim absorbs the one before it where that
/// is whole, and the two follow each other in memory as in the file.
std::vector<Level> file_levels(const StoredTensor& tensor, const AnyShardedView& view) {
  const std::int64_t bytes = tensor.element_type.bytes;
  std::vector<Level> levels{{{Run{0, 1, 1, 1}}, bytes, bytes}};
  std::int64_t file_step = bytes;
  std::int64_t inner_elements = 1;
  for (int i = 0; i < view.dims(); ++i) {
    const int dim = tensor.column_major ? i : view.dims() - 1 - i;
    Level level{view.sharding().runs(view.mesh().rank(), dim), file_step, view.stride(dim) * bytes};
    Level& inner = levels.back();
    const bool whole = levels.size() == 1 && inner_elements * bytes == file_step;
    if (whole && file_step == bytes) {
      inner = level;
    } else if (whole && level.target_step == inner_elements * inner.target_step) {
      const std::int64_t n = inner_elements;
      for (Run& run : level.runs) run = {run.start * n, run.length * n, run.stride * n, run.count};
      inner.runs = level.runs;
    } else {
      levels.push_back(level);
    }
    inner_elements *= view.local_extent(dim);
    file_step *= view.extent(dim);
  }
  return levels;
}

void walk(std::span<const Level> levels, std::int64_t offset, std::byte* target,
          SpanReader& reader) {
  const Level& level = levels.back();
  const auto inner = levels.first(levels.size() - 1);
  for (const Run& run : level.runs) {
    for (std::int64_t block = 0; block < run.count; ++block) {
      const std::int64_t start = offset + (run.start + block * run.stride) * level.file_step;
      if (inner.empty()) reader.add(start, run.length, target);
      for (std::int64_t i = 0; i < run.length && !inner.empty(); ++i) {
        walk(inner, start + i * level.file_step, target + i * level.target_step, reader);
      }
      target += run.length * level.target_step;
    }
  }
}

/// Of the terms of a sum or a product, the first is the value and the others are 0 or 1. The terms
/// of the other operations are copies.
std::optional<int> identity_held(const Sharding& sharding, int rank) {
  for (int axis = 0; axis < sharding.mesh_shape().axes(); ++axis) {
    const Placement& placement = sharding.placements()[axis];
    if (!placement.is_partial() || sharding.mesh_shape().coordinate(rank, axis) == 0) continue;
    if (placement.op() == ReduceOp::sum) return 0;
    if (placement.op() == ReduceOp::prod) return 1;
  }
  return std::nullopt;
}

}  // namespace

void read_piece(const InputFile& file, const StoredTensor& tensor, const AnyShardedView& view) {
  std::int64_t elements = view.mesh().contains_me() ? 1 : 0;
  for (int dim = 0; dim < view.dims(); ++dim) elements *= view.local_extent(dim);
  if (elements == 0) return;

  if (const auto identity = identity_held(view.sharding(), view.mesh().rank())) {
    visit_number(tensor.element_type, [&]<class T>(T) {
      std::fill_n(static_cast<T*>(view.data()), elements, static_cast<T>(*identity));
    });
    return;
  }
  auto* piece = static_cast<std::byte*>(view.data());
  const std::vector<Level> levels = file_levels(tensor, view);
  SpanReader reader(file, tensor.element_type.bytes, levels.front().target_step);
  walk(levels, tensor.offset, piece, reader);
  reader.flush();
  decode(tensor, {piece, piece + elements * tensor.element_type.bytes});
}

}  // namespace ostraka::detail
