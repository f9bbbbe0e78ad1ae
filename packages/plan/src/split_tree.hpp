#pragma once

#include <cstdint>
#include <vector>

namespace ostraka::detail {

/// The members [begin, end).
struct Members {
  int size() const { return end - begin; }
  /// One of `parts` consecutive parts, whose sizes differ by one at most.
  Members part(int index, int parts) const {
    const auto start = [&](std::int64_t i) { return begin + static_cast<int>(i * size() / parts); };
    return {start(index), start(index + 1)};
  }
  int part_of(int member, int parts) const {
    return static_cast<int>((std::int64_t{member - begin + 1} * parts - 1) / size());
  }

  int begin = 0;
  int end = 0;
};

/// Splits any number of members into blocks, and those again, down to single members. At each level
/// a member has one *partner* in each part of its block. Where the count is a power of the radix
/// that is a butterfly; elsewhere a few members are the partner of two.
class SplitTree {
 public:
  /// With the fewest levels that this radix allows, and radices as even as they can be.
  SplitTree(int size, int most_radix);

  int size() const { return size_; }
  int levels() const { return static_cast<int>(radices_.size()); }
  int radix(int level) const { return radices_[level]; }

  /// The block that a member is in before a level.
  Members block(int member, int level) const;
  /// In the order of the parts. Its own part's is the member itself.
  std::vector<int> partners(int member, int level) const;
  /// The members of which this one is a partner, in order.
  std::vector<int> partnered(int member, int level) const;
  /// Adds the members that have reached this one, through partners, before a level.
  void add_funnel(int member, int level, std::vector<int>& members) const;

  // Bounds over all members.
  int largest_block(int level) const;
  int most_partnered(int level) const;
  int largest_funnel(int level) const;

 private:
  int size_;
  std::vector<int> radices_;
};

}  // namespace ostraka::detail
