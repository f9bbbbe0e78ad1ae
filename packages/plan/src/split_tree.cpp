#include "split_tree.hpp"

#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail {
namespace {

bool reaches(std::int64_t radix, int levels, int size) {
  std::int64_t product = 1;
  for (int level = 0; level < levels && product < size; ++level) product *= radix;
  return product >= size;
}

/// The first of the radices that split `size` in so many levels. One that divides it is better.
int first_radix(int size, int levels) {
  if (levels == 1) return size;
  int least = 2;
  while (!reaches(least, levels, size)) ++least;
  for (int radix = least; 2 * radix <= 3 * least; ++radix) {
    if (size % radix == 0) return radix;
  }
  return least;
}

}  // namespace

SplitTree::SplitTree(int size, int most_radix) : size_(size) {
  int levels = 0;
  while (!reaches(most_radix, levels, size)) ++levels;
  for (; size > 1; --levels) {
    radices_.push_back(first_radix(size, levels));
    size = static_cast<int>(ceil_div(size, radices_.back()));
  }
}

Members SplitTree::block(int member, int level) const {
  Members block{0, size_};
  for (int above = 0; above < level; ++above) {
    const int parts = std::min(radix(above), block.size());
    block = block.part(block.part_of(member, parts), parts);
  }
  return block;
}

// The last member of a longer part has no like in a shorter one. The parts spread those members.
std::vector<int> SplitTree::partners(int member, int level) const {
  const Members whole = block(member, level);
  const int parts = std::min(radix(level), whole.size());
  const int own = whole.part_of(member, parts);
  const int offset = member - whole.part(own, parts).begin;
  std::vector<int> members(parts);
  for (int index = 0; index < parts; ++index) {
    const Members part = whole.part(index, parts);
    members[index] = part.begin + (offset < part.size() ? offset : own % part.size());
  }
  return members;
}

std::vector<int> SplitTree::partnered(int member, int level) const {
  const Members whole = block(member, level);
  const int parts = std::min(radix(level), whole.size());
  const Members own = whole.part(whole.part_of(member, parts), parts);
  const int offset = member - own.begin;
  std::vector<int> members;
  for (int index = 0; index < parts; ++index) {
    const Members part = whole.part(index, parts);
    if (offset < part.size()) members.push_back(part.begin + offset);
    if (part.size() > own.size() && index % own.size() == offset) members.push_back(part.end - 1);
  }
  return members;
}

void SplitTree::add_funnel(int member, int level, std::vector<int>& members) const {
  if (level == 0) return members.push_back(member);
  for (const int earlier : partnered(member, level - 1)) add_funnel(earlier, level - 1, members);
}

int SplitTree::largest_block(int level) const {
  std::int64_t size = size_;
  for (int above = 0; above < level; ++above) size = ceil_div(size, radix(above));
  return static_cast<int>(size);
}

int SplitTree::most_partnered(int level) const {
  // The blocks of a level have two sizes at most.
  int smallest = size_;
  for (int above = 0; above < level; ++above) smallest /= radix(above);
  int most = radix(level);
  for (int size = smallest; size <= largest_block(level); ++size) {
    const int shortest = size / radix(level);
    if (shortest == 0) continue;
    const int extra = std::min<int>(size % radix(level), ceil_div(radix(level), shortest));
    most = std::max(most, radix(level) + extra);
  }
  return most;
}

int SplitTree::largest_funnel(int level) const {
  std::int64_t members = 1;
  for (int above = 0; above < level; ++above) {
    members = std::min<std::int64_t>(members * most_partnered(above), size_);
  }
  return static_cast<int>(members);
}

}  // namespace ostraka::detail
