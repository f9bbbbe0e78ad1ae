#pragma once

#include "copy/block.hpp"
#include "simd/fold.hpp"

namespace ostraka::detail {

/// Totals in levels, each of which takes a few additions and then goes to the next, so that the
/// rounding error of a sum grows with the logarithm of its length.
class Cascade {
 public:
  Cascade(ElementType type, ReduceOp op) : type_(type), op_(op) {}

  /// Points a fold of `count` totals at the lowest level.
  void receive(simd::FoldBox& box, std::int64_t count) {
    for (int level = 0; level + 1 < levels && additions_[level] == radix; ++level)
      carry(level, level + 1);
    count_ = count;
    box.totals = totals_[0].data;
    box.accumulates = additions_[0]++ > 0;
  }

  /// The totals of all the folds since the last call, of which there was one or more.
  std::byte* finish() {
    for (int level = 1; level < levels; ++level) {
      if (additions_[level] > 0) carry(level, 0);
    }
    additions_[0] = 0;
    return totals_[0].data;
  }

 private:
  static constexpr int levels = 6;
  static constexpr int radix = 16;

  void carry(int from, int to) {
    simd::find_fold(type_, op_, false, simd::Weights::none)({.lanes = count_,
                                                             .values = {totals_[from].data},
                                                             .totals = totals_[to].data,
                                                             .accumulates = additions_[to]++ > 0});
    additions_[from] = 0;
  }

  ElementType type_;
  ReduceOp op_;
  std::int64_t count_ = 0;
  std::int64_t additions_[levels] = {};
  BlockBuffer totals_[levels];
};

}  // namespace ostraka::detail
