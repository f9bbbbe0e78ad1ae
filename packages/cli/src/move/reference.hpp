// The right values of a piece, found by plain index arithmetic. It shares no indexing with the
// planner, nor for a plain file with the loader, so that it can judge them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ostraka/view/any_sharded_view.hpp>
#include <vector>

#include "move/tensor_job.hpp"

namespace ostraka::cli {

/// Some elements of a piece, and what the tensor holds at their indices.
struct Batch {
  std::vector<std::int64_t> offsets;    ///< From the piece's start, in elements.
  std::vector<std::int64_t> positions;  ///< In the whole tensor as it is stored.
  std::vector<std::byte> values;

  std::size_t size() const { return offsets.size(); }
};

/// Visits every element of this rank's piece, at most `most` at a time. Ranks with the same indices
/// get the same batches.
void for_each_batch(const TensorJob& job, const AnyShardedView& view, std::size_t most,
                    const std::function<void(const Batch&)>& visit);

}  // namespace ostraka::cli
