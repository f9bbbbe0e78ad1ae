#pragma once

#include <algorithm>
#include <ostraka/comm/mesh.hpp>
#include <vector>

#include "progress.hpp"

namespace ostraka::cli {

/// The median over the repeats of the slowest rank's time for `call`, with OSTRAKA_CHECK off.
/// Collective over `MPI_COMM_WORLD`.
template <class Call>
double median_seconds(const Mesh& mesh, int repeats, Progress& progress, const Call& call) {
  std::vector<double> seconds(repeats);
  mesh.set_checking(false);
  for (int run = 0; run < repeats; ++run) {
    progress.show("run " + std::to_string(run + 1) + " of");
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    call();
    seconds[run] = MPI_Wtime() - start;
  }
  mesh.set_checking(true);
  MPI_Allreduce(MPI_IN_PLACE, seconds.data(), repeats, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  std::sort(seconds.begin(), seconds.end());
  return (seconds[(repeats - 1) / 2] + seconds[repeats / 2]) / 2;
}

}  // namespace ostraka::cli
