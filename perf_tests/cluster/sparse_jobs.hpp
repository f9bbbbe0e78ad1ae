#pragma once

namespace simulated {

/// Runs jobs in which each rank has little to say, on a few ranks and on all, against serial
/// answers. The busiest rank's messages and memory may grow only with the logarithm of the ranks.
void check_sparse_jobs();

}  // namespace simulated
