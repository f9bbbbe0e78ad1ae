// Each simulated rank has its own copy of the module, and with it of these counters.
#include "effort.hpp"

#include <mpi.h>

#include <array>
#include <support/counted_heap.hpp>

namespace {

std::int64_t messages_sent = 0;

}  // namespace

extern "C" int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dst, int tag,
                         MPI_Comm comm, MPI_Request* request) {
  ++messages_sent;
  return PMPI_Isend(buf, count, datatype, dst, tag, comm, request);
}

simulated::Effort simulated::effort_of(const std::function<void()>& job) {
  messages_sent = 0;
  ostraka::test::heap_bytes = 0;
  job();
  std::array most{messages_sent, static_cast<std::int64_t>(ostraka::test::heap_bytes)};
  MPI_Allreduce(MPI_IN_PLACE, most.data(), most.size(), MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  return {most[0], most[1]};
}
