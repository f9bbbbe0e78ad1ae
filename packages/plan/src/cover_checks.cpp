#include "cover_checks.hpp"

#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail {
namespace {

/// The volume of a box after each index has been moved to a random place. Boxes that hold every
/// element once have the tensor's in sum, and others only by a chance of about 2^-60.
std::uint64_t scrambled_volume(const Box& box, int dims) {
  std::uint64_t volume = 1;
  for (int d = 0; d < dims; ++d) {
    const std::uint64_t seed = hash_in(0, d);
    volume *= hash_in(seed, box[d].end) - hash_in(seed, box[d].begin);
  }
  return volume;
}

/// Names an element that two ranks hold, if there is one.
std::string first_overlap(const Cover& cover) {
  std::vector<std::int64_t> corner(cover.dims);
  const auto overlap = [&](const Box& a, const Box& b) {
    for (int d = 0; d < cover.dims; ++d) {
      corner[d] = std::max(a[d].begin, b[d].begin);
      if (corner[d] >= std::min(a[d].end, b[d].end)) return false;
    }
    return true;
  };
  for (std::size_t second = 0; second < cover.boxes.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      if (!overlap(cover.boxes[first].at(0), cover.boxes[second].at(0))) continue;
      return "positions " + std::to_string(first) + " and " + std::to_string(second) +
             " both hold " + to_string(corner);
    }
  }
  return "";
}

void require_partition(const Cover& cover, const std::vector<std::int64_t>& shape) {
  Box whole;
  for (int d = 0; d < cover.dims; ++d) whole[d].end = shape[d];
  std::uint64_t volume = 0;
  for (const std::vector<Box>& list : cover.boxes)
    volume += scrambled_volume(list.at(0), cover.dims);
  if (cover.boxes.empty() || volume == scrambled_volume(whole, cover.dims)) return;
  const std::string overlap = first_overlap(cover);
  throw ShardingError("the source's boxes must hold each element once, but " +
                      (overlap.empty() ? "they leave some out" : overlap) +
                      "; add_boxes takes boxes that overlap or leave gaps");
}

/// Only the members of a mesh have been told its boxes.
void require_members(const RankList& with_boxes, const RankList& others) {
  for (int position = 0; position < others.size(); ++position) {
    if (with_boxes.position(others[position]) >= 0) continue;
    throw ShardingError("rank " + std::to_string(others[position]) +
                        " is outside the mesh of the boxes; call wrap_box on a mesh of all ranks " +
                        "that take part, with an empty View where a rank has no box");
  }
}

void require_sums(const Sharding& target) {
  for (const Placement& placement : target.placements()) {
    const bool sums = placement.op() == ReduceOp::sum || placement.op() == ReduceOp::avg;
    if (!placement.is_partial() || sums) continue;
    throw ShardingError("nothing can be added to a term of " + to_string(placement) +
                        "; redistribute the tensor to R on that axis first");
  }
}

}  // namespace

void validate(const CoverMove& move) {
  validate(move.move);
  if (move.adds) require_sums(move.move.to);
  if (move.from != nullptr && move.from->ghosts) return;
  if (move.to != nullptr) require_members(move.move.to_ranks, move.move.from_ranks);
  if (move.from == nullptr) return;
  require_members(move.move.from_ranks, move.move.to_ranks);
  if (!move.adds) require_partition(*move.from, move.move.from.global_shape());
}

}  // namespace ostraka::detail
