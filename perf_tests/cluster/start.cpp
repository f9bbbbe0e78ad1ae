#include <smpi_helpers_internal.h>

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <iostream>

#include "simulated.hpp"

namespace simulated {
namespace {

bool timing = false;

double latest(double seconds) {
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

}  // namespace

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

void require(bool holds, const std::string& what) {
  if (holds) return;
  std::cerr << "rank " << world_rank() << ": " << what << std::endl;
  std::_Exit(1);
}

double seconds_of(const std::function<void()>& work) {
  work();
  // A barrier lets ranks go at times that depend on its algorithm; the simulated clock is global.
  const double start = latest(MPI_Wtime()) + 0.1;
  const timespec delay{0, static_cast<long>((start - MPI_Wtime()) * 1e9)};
  smpi_nanosleep(&delay, nullptr);
  timing = true;
  work();
  timing = false;
  const double seconds = MPI_Wtime() - start;
  // Ranks that finish early must not take the network from the others.
  smpi_usleep(100'000);
  return latest(seconds);
}

}  // namespace simulated

// Each poll is an event of the simulation, so a long wait that is not being timed polls rarely.
extern "C" int sched_yield() noexcept { return simulated::timing ? 0 : smpi_usleep(20); }

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  // Kokkos is a shared library, so all ranks have the one.
  if (!Kokkos::is_initialized()) Kokkos::initialize();
  try {
    simulated::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    simulated::require(false, error.what());
  }
  const bool speaks = simulated::world_rank() == 0;
  MPI_Finalize();
  if (!speaks) return 0;
  // The ranks' copies of the module are gone before Kokkos would call their hooks.
  std::cout << std::flush;
  std::_Exit(0);
}
