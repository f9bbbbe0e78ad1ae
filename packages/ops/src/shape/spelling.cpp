#include "spelling.hpp"

#include <algorithm>
#include <tuple>

namespace ostraka::detail::shapes {
namespace {

bool divides_so(const Placement& placement, std::span<const Division> parts, int size) {
  const AxisCut axis(placement, 0, size);
  for (int part = 0; part < std::ssize(parts); ++part) {
    const auto& [extent, shares] = parts[part];
    for (int coordinate = 0; coordinate < std::ssize(shares); ++coordinate) {
      const Cut cut = normal_form(axis.cut({extent, part}, coordinate));
      if (!same_cuts({&cut, 1}, {&shares[coordinate], 1})) return false;
    }
  }
  return true;
}

Placement guess_sizes(std::span<const Division> parts, int size, int dim) {
  std::vector<std::int64_t> sizes;
  for (const auto& [extent, shares] : parts) {
    for (const Cut& share : shares) sizes.push_back(share.size());
    if (!shares.empty()) continue;
    sizes.push_back(extent);
    sizes.insert(sizes.end(), size - 1, 0);
  }
  return Shard(dim, sizes);
}

/// Coordinate 0 has a block of every group, and all of a dim whose groups are single positions.
Placement guess_strided(std::span<const Division> parts, int dim) {
  std::int64_t groups = 1;
  for (const auto& [extent, shares] : parts) {
    if (shares.empty()) continue;
    const Cut& cut = shares[0];
    groups = std::max(groups, cut.size() == extent ? extent : cut.count + (cut.tail_length > 0));
  }
  return StridedShard(dim, groups);
}

Placement guess_cyclic(std::span<const Division> parts, int dim) {
  std::int64_t block = 1;
  int first = 0;
  for (const Division& part : parts) {
    for (int coordinate = 0; coordinate < std::ssize(part.shares); ++coordinate) {
      const Cut& cut = part.shares[coordinate];
      if (cut.size() == 0 || cut.start > 0) continue;
      block = std::max(block, cut.length);
      first = coordinate;
    }
  }
  return BlockCyclic(dim, block, first);
}

}  // namespace

void CutBuilder::add_block(std::int64_t start, std::int64_t length) {
  const std::int64_t end = start + length;
  if (cut_.tail_length > 0) {
    fits_ = fits_ && cut_.tail_start + cut_.tail_length == start;
    start = cut_.tail_start;
    cut_.tail_start = cut_.tail_length = 0;
  } else if (cut_.count > 0 && cut_.to_parent(cut_.size() - 1) + 1 == start) {
    start -= cut_.length;
    if (--cut_.count == 1) cut_.stride = cut_.length;
  }
  length = end - start;
  if (cut_.count == 0) {
    cut_ = {start, length, length, 1};
  } else if (length == cut_.length &&
             (cut_.count == 1 || start == cut_.start + cut_.count * cut_.stride)) {
    cut_.stride = (start - cut_.start) / cut_.count++;
  } else {
    cut_.tail_start = start;
    cut_.tail_length = length;
  }
}

void CutBuilder::add(const Run& run) {
  if (run.length == 0 || run.count == 0) return;
  if (run.stride == run.length) return add_block(run.start, run.length * run.count);
  // The first block may join an earlier one; the next two settle the stride.
  const std::int64_t singly = std::min<std::int64_t>(run.count, 3);
  for (std::int64_t block = 0; block < singly; ++block) {
    add_block(run.start + block * run.stride, run.length);
  }
  if (run.count == singly) return;
  fits_ = fits_ && cut_.tail_length == 0;
  cut_.count += run.count - singly;
}

void CutBuilder::add(const Cut& cut, std::int64_t offset) {
  add(Run{offset + cut.start, cut.length, cut.stride, cut.count});
  add(Run{offset + cut.tail_start, cut.tail_length, cut.tail_length});
}

Cut normal_form(const Cut& cut) {
  CutBuilder builder;
  builder.add(cut);
  return builder.cut().value_or(cut);
}

bool same_cuts(std::span<const Cut> a, std::span<const Cut> b) {
  const auto fields = [](const Cut& cut) {
    return std::tuple(cut.start, cut.length, cut.stride, cut.count, cut.tail_start,
                      cut.tail_length);
  };
  return std::ranges::equal(a, b, {}, fields, fields);
}

std::optional<Placement> spell(std::span<const Division> parts, int size, int dim,
                               const Placement& like) {
  std::array<Placement, 5> guesses{Shard(dim), Shard(dim, Balanced{}),
                                   guess_sizes(parts, size, dim), guess_strided(parts, dim),
                                   guess_cyclic(parts, dim)};
  if (like.kind() == Placement::Kind::block_cyclic) std::swap(guesses[3], guesses[4]);
  for (const Placement& guess : guesses) {
    if (divides_so(guess, parts, size)) return guess;
  }
  return {};
}

}  // namespace ostraka::detail::shapes
