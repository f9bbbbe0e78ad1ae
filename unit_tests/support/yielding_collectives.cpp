// MPICH's blocking calls spin, which takes whole time slices when tests have more ranks than cores.
// These replace the ones that tests call often, through MPI's profiling interface.
#include <mpi.h>

#include <thread>

namespace {

int finish(int status, MPI_Request& request) {
  for (int done = 0; status == MPI_SUCCESS;) {
    status = PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) break;
    std::this_thread::yield();
  }
  return status;
}

}  // namespace

int MPI_Barrier(MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  return finish(PMPI_Ibarrier(comm, &request), request);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  return finish(PMPI_Ibcast(data, count, type, root, comm, &request), request);
}

int MPI_Allreduce(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  return finish(PMPI_Iallreduce(input, output, count, type, op, comm, &request), request);
}
