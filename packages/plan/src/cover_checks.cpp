#include "cover_checks.hpp"

#include <algorithm>
#include <numeric>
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

Box overlap_of(Box a, const Box& b, int dims) {
  for (int d = 0; d < dims; ++d) {
    a[d].begin = std::max(a[d].begin, b[d].begin);
    a[d].end = std::max(a[d].begin, std::min(a[d].end, b[d].end));
  }
  return a;
}

bool holds_each_once(const Cover& cover, const Box& region) {
  std::uint64_t volume = 0;
  for (const auto& [position, list] : cover.boxes) {
    volume += scrambled_volume(overlap_of(list.at(0), region, cover.dims), cover.dims);
  }
  return volume == scrambled_volume(region, cover.dims);
}

/// Halves a region that the boxes do not hold once, down to the first such element.
std::string first_fault(const Cover& cover, Box region) {
  std::vector<std::int64_t> element;
  for (int d = 0; d < cover.dims; ++d) {
    while (region[d].end - region[d].begin > 1) {
      Box lower = region;
      lower[d].end = std::midpoint(region[d].begin, region[d].end);
      (holds_each_once(cover, lower) ? region[d].begin : region[d].end) = lower[d].end;
    }
    element.push_back(region[d].begin);
  }
  std::vector<std::string> holders;
  for (const auto& [position, list] : cover.boxes) {
    if (overlap_of(region, list.at(0), cover.dims) != region) continue;
    holders.push_back(std::to_string(position));
  }
  if (holders.size() < 2) return "they leave some out, such as " + to_string(element);
  return "positions " + holders[0] + " and " + holders[1] + " both hold " + to_string(element);
}

void require_partition(const Cover& cover, const std::vector<std::int64_t>& shape) {
  Box whole;
  for (int d = 0; d < cover.dims; ++d) whole[d].end = shape[d];
  if (cover.boxes.empty() || holds_each_once(cover, whole)) return;
  throw ShardingError("the source's boxes must hold each element once, but " +
                      first_fault(cover, whole) +
                      "; add_boxes takes boxes that overlap or leave gaps");
}

/// Only the members of a mesh have been told its boxes.
void require_members(const RankList& with_boxes, const RankList& others) {
  if (with_boxes.contains(others)) return;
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
