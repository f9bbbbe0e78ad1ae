#pragma once

#include <ostraka/view/any_sharded_view.hpp>

#include "move/tensor_job.hpp"
#include "progress.hpp"

namespace ostraka::cli {

struct JobResult {
  AnyShardedView target;
  std::int64_t received = 0;
  double seconds = 0;
};

/// Fills a source, moves it and verifies the target. Collective.
JobResult run_job(const TensorJob& job, const Options& options, const Mesh& mesh,
                  Progress& progress);

}  // namespace ostraka::cli
