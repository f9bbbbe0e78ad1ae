#pragma once

#include <cstdint>
#include <ostraka/sharding/limits.hpp>
#include <ostraka/view/order.hpp>
#include <span>

namespace ostraka::detail {

/// Which dims follow each other in memory with no gap on every rank, so that they can merge in
/// place. It is worked out from global facts, since a rank's own strides say nothing of another's.
/// What it says of dims of extent 1 has no meaning.
class Adjacency {
 public:
  /// Of unpadded pieces of a tensor of this shape.
  static Adjacency dense(const Order& order, std::span<const std::int64_t> shape) {
    Adjacency adjacency;
    for (int level = 0, slower = -1; level < order.dims(); ++level) {
      if (shape[order[level]] == 1) continue;
      if (slower >= 0) adjacency.join(slower, order[level]);
      slower = order[level];
    }
    return adjacency;
  }

  /// Whether the stride of `slow` is the stride times the extent of `fast`.
  bool joins(int slow, int fast) const { return (bits_ & bit(slow, fast)) != 0; }
  /// Only a stride of 0 joins a dim to itself.
  bool is_broadcast(int dim) const { return joins(dim, dim); }

  void join(int slow, int fast) { bits_ |= bit(slow, fast); }
  /// For a dim whose stride has changed.
  void part_from_faster(int dim) {
    for (int fast = 0; fast < max_dims; ++fast) bits_ &= ~bit(dim, fast);
  }
  /// For a dim whose stride times its extent has changed.
  void part_from_slower(int dim) {
    for (int slow = 0; slow < max_dims; ++slow) bits_ &= ~bit(slow, dim);
  }

  /// Of new dims, each of which has the stride of the old dim that `stride_of` lists, and the
  /// stride times extent of the one that `span_of` lists; -1 stands for none.
  Adjacency renumbered(std::span<const int> stride_of, std::span<const int> span_of) const {
    Adjacency result;
    for (int slow = 0; slow < std::ssize(stride_of); ++slow) {
      for (int fast = 0; fast < std::ssize(span_of); ++fast) {
        const bool had_dims = stride_of[slow] >= 0 && span_of[fast] >= 0;
        if (had_dims && joins(stride_of[slow], span_of[fast])) result.join(slow, fast);
      }
    }
    return result;
  }

 private:
  static_assert(max_dims * max_dims <= 64);
  static std::uint64_t bit(int slow, int fast) {
    return std::uint64_t{1} << (slow * max_dims + fast);
  }

  std::uint64_t bits_ = 0;
};

}  // namespace ostraka::detail
