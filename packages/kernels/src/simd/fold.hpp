#pragma once

#include <cstddef>
#include <ostraka/kernels/element_kind.hpp>
#include <ostraka/sharding/reduce_op.hpp>

#include "dispatch.hpp"

namespace ostraka::detail::simd {

/// What each value is multiplied by before it is summed.
enum class Weights {
  none,
  for_each_lane,
  for_all_lanes  ///< Their stride along the lanes is 0.
};

/// Rows of terms of lanes. Strides count elements.
struct FoldBox {
  struct Operand {
    const std::byte* data = nullptr;
    std::int64_t term_stride = 0;
    std::int64_t row_stride = 0;
    std::int64_t lane_stride =
        1;  ///< Another needs numbers of `least_strided_bytes`, and no weights.
  };

  std::int64_t lanes = 1, terms = 1, rows = 1;
  Operand values{};
  Operand weights{};
  std::byte* totals = nullptr;
  std::int64_t totals_row_stride = 0;
  bool accumulates = false;   ///< Otherwise the totals are not read.
  bool streams = false;       ///< They may be written past the cache.
  bool prefetches = false;    ///< Streaming would starve the hardware's own prefetches.
  bool terms_adjoin = false;  ///< A few lanes of one term are followed by those of the next.
};

using FoldKernel = void(const FoldBox& box);

/// With `along_lanes` each row has one total, and these adjoin. Otherwise each lane of each row has
/// one. Only sums take weights, and only the latter kind takes one for all lanes.
extern Dispatched<FoldKernel*(ElementType type, ReduceOp op, bool along_lanes, Weights weights)>
    find_fold;

}  // namespace ostraka::detail::simd
