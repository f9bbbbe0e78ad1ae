#pragma once

#include <cstdint>

namespace ostraka {

/// What a planned `einsum` takes.
struct EinsumCost {
  /// Summed over the steps: the product of the labels' extents, doubled if one is summed away.
  std::int64_t flops = 0;
  std::int64_t received = 0;    ///< Elements, summed over the ranks.
  std::int64_t peak_bytes = 0;  ///< A bound for every rank, with the operands and the result.
  double seconds = 0;           ///< The model's for the busiest rank, without overlap.
};

}  // namespace ostraka
