#pragma once

#include "kernels/copy/plane.hpp"
#include "kernels/copy/tile_job.hpp"
#include "kernels/nest/nest.hpp"
#include "run_walk.hpp"

namespace ostraka::detail {

/// The tensor of a tile's nest that is its first term. A job may have any number of further ones.
inline constexpr int first_term = 1;

/// A box of runs as the fewest loops, the result's fastest first. Strides count bytes.
class TileNest : public Nest {
 public:
  /// A run gives a loop within its blocks and a loop over them.
  TileNest(const TileJob& job, const RunBox& box) : job_(job), box_(box) {
    for (int dim = job.tile.dims - 1; dim >= 0; --dim) {
      if (box[dim].length > 1) add_loop(box[dim].length, 2 * dim);
      if (box[dim].count > 1) add_loop(box[dim].count, 2 * dim + 1);
    }
    if (size() < 2) return;
    sort_by([](const Loop& loop) { return loop.distance(result_tensor); });
    merge([&](const Loop& inner, const Loop& outer) {
      return std::ranges::all_of(job.terms, [&](const TileOperand& term) {
        return stride(outer, term) == stride(inner, term) * inner.extent;
      });
    });
  }

  const TileJob& job() const { return job_; }

  /// The operand's element at which every loop's index is 0.
  std::byte* origin(const TileOperand& operand) const {
    std::int64_t offset = 0;
    for (int d = 0; d < job_.tile.dims; ++d) {
      offset += on_side(box_[d].start, operand.side) * operand.strides[d];
    }
    return operand.data + offset * operand.type.bytes;
  }

  std::int64_t stride(const Loop& loop, const TileOperand& operand) const {
    const int dim = loop.origin / 2;
    const std::int64_t step = loop.origin % 2 != 0 ? on_side(box_[dim].stride, operand.side) : 1;
    return step * operand.strides[dim] * operand.type.bytes;
  }

  PlaneLoop plane_loop(int level) const {
    const Loop& loop = at(level);
    return {loop.extent, loop.stride[result_tensor], loop.stride[first_term]};
  }

  /// Whether the first loop has no gaps in the result or in the first term.
  bool has_contiguous_rows() const {
    const std::int64_t bytes = job_.result.type.bytes;
    return at(0).stride[result_tensor] == bytes && at(0).stride[first_term] == bytes;
  }

  /// The level, from `first` on, along which the first term moves least. Any level but `first`
  /// means a transpose. Loops that repeat one element gain nothing from one, and are passed over.
  int fastest_read(int first = 0) const {
    int fastest = first;
    for (int level = first + 1; level < size(); ++level) {
      const std::int64_t step = at(level).distance(first_term);
      if (step != 0 && step < at(fastest).distance(first_term)) fastest = level;
    }
    return fastest;
  }

 private:
  void add_loop(std::int64_t extent, int origin) {
    Loop& loop = add({.extent = extent, .origin = origin});
    loop.stride[result_tensor] = stride(loop, job_.result);
    if (!job_.terms.empty()) loop.stride[first_term] = stride(loop, job_.terms.front());
  }

  const TileJob& job_;
  const RunBox& box_;
};

/// Calls `visit(nest)` for each nest of `part`, a box inside the job's window.
template <class Visit>
void for_each_nest(const TileJob& job, const Window& part, const Visit& visit) {
  RunWalk walk(job, part);
  do {
    TileNest nest(job, walk.box());
    visit(nest);
  } while (walk.advance());
}

/// Whether the job only moves bytes.
inline bool is_plain_copy(const TileJob& job) {
  return job.terms.size() == 1 && !job.combine.scales() && job.terms[0].type == job.result.type;
}

/// Whether it converts, combines or scales, and is neither a copy nor a fill.
inline bool computes(const TileJob& job) { return !job.terms.empty() && !is_plain_copy(job); }

}  // namespace ostraka::detail
