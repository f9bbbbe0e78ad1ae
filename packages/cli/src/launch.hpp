// Runs a job, prints its output or its error once, and returns the exit status.
#pragma once

#include <functional>
#include <string>

namespace ostraka::cli {

using Job = std::function<std::string()>;

/// Starts neither MPI nor Kokkos. Under a launcher, only its first process runs the job.
int run_alone(const Job& job);

/// Starts MPI and Kokkos. If some ranks fail while others wait for them, it aborts them all.
int run_on_all_ranks(const Job& job);

}  // namespace ostraka::cli
