#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cstdio>

#include "support/session.hpp"
#include "support/usable_device.hpp"

namespace {

int world_rank = 0;

// The other ranks may be waiting for this one, so going on could hang them.
void abort_all_ranks(const char* text) {
  std::fprintf(stderr, "FAILED on rank %d: %s", world_rank, text);
  std::fflush(nullptr);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

}  // namespace

int main(int argc, char** argv) {
  const bool needs_gpu = std::getenv("OSTRAKA_TEST_NEEDS_GPU") != nullptr;
  if ((needs_gpu && !ostraka::test::built_for_gpu) || !ostraka::test::kokkos_can_start()) {
    std::puts(ostraka::test::built_for_gpu ? "Skipped: no GPU is usable."
                                           : "Skipped: Kokkos was built without a GPU back end.");
    return ostraka::test::skipped_status;
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  Kokkos::initialize(argc, argv);
  int status = ostraka::test::run_session(
      argc, argv, {.report = world_rank == 0, .on_failure = abort_all_ranks});
  MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  Kokkos::finalize();
  MPI_Finalize();
  return status;
}
