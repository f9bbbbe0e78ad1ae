#pragma once

#include <cstdint>
#include <vector>

namespace ostraka {

class Sharding;

namespace detail {

/// The positions that one axis gives one rank, out of those that earlier cuts of the dim left (the
/// parent). Every placement has this form: `count` equal blocks, then one block of another size.
struct Cut {
  std::int64_t start = 0;
  std::int64_t length = 0;
  std::int64_t stride = 0;
  std::int64_t count = 0;
  std::int64_t tail_start = 0;
  std::int64_t tail_length = 0;

  constexpr std::int64_t size() const { return length * count + tail_length; }

  /// The parent's position of local position `i`, which must be below `size()`.
  constexpr std::int64_t to_parent(std::int64_t i) const {
    if (i >= length * count) return tail_start + (i - length * count);
    if (i < length) return start + i;
    return start + i / length * stride + i % length;
  }

  /// The local position of the parent's position `p`, or -1 if another rank has it.
  constexpr std::int64_t from_parent(std::int64_t p) const {
    if (p >= tail_start && p - tail_start < tail_length) return length * count + (p - tail_start);
    if (p < start || count == 0) return -1;
    const std::int64_t offset = p - start;
    if (offset < length) return offset;
    if (count == 1) return -1;
    const std::int64_t block = offset / stride;
    const std::int64_t within = offset % stride;
    return block < count && within < length ? block * length + within : -1;
  }

  friend constexpr bool operator==(const Cut&, const Cut&) = default;
};

/// A rank's cuts of a dim, in axis order: the first one's parent is the global index.
std::vector<Cut> cuts(const Sharding& sharding, int rank, int dim);

}  // namespace detail

}  // namespace ostraka
