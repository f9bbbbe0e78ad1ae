// NCCL's and CUDA's functions, on top of the fake stream.
#include <array>

#include "fake_stream.hpp"

using nccl_double::Device;
using nccl_double::Kind;

struct FakeEvent {
  long after = 0;  ///< The groups that come before it.
};

namespace {

constexpr int joining_tag = 1;

int group_depth = 0;
nccl_double::Group open_group;

ncclResult_t add_call(Kind kind, const void* input, void* output, std::size_t count,
                      ncclDataType_t type, ncclRedOp_t op, int peer, ncclComm_t comm) {
  if (comm->in_progress || peer < 0 || peer >= std::ssize(comm->world_ranks)) {
    Device::instance().error_text = "a bad peer, or a call before the last one has settled";
    return ncclInvalidUsage;
  }
  ncclGroupStart();
  open_group.push_back(
      {{comm->id, kind, type, op, static_cast<int>(count)}, comm, peer, input, output});
  return ncclGroupEnd();
}

/// The ranks tell the id's creator who they are, and it tells them who all are.
std::vector<int> join(int ranks, ncclUniqueId id, int rank) {
  MPI_Comm world = Device::instance().comm();
  std::array<int, 2> me{rank, 0};
  MPI_Comm_rank(world, &me[1]);
  std::vector<int> members(ranks);
  if (me[1] != id.creator) {
    MPI_Sendrecv(me.data(), 2, MPI_INT, id.creator, joining_tag, members.data(), ranks, MPI_INT,
                 id.creator, joining_tag, world, MPI_STATUS_IGNORE);
    return members;
  }
  members[rank] = me[1];
  for (int joined = 1; joined < ranks; ++joined) {
    std::array<int, 2> other{};
    MPI_Recv(other.data(), 2, MPI_INT, MPI_ANY_SOURCE, joining_tag, world, MPI_STATUS_IGNORE);
    members.at(other[0]) = other[1];
  }
  for (const int member : members) {
    if (member != me[1]) MPI_Send(members.data(), ranks, MPI_INT, member, joining_tag, world);
  }
  return members;
}

}  // namespace

ncclResult_t ncclGetVersion(int* version) {
  *version = 21400;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclInvalidUsage ? "invalid usage" : "system or remote error";
}

const char* ncclGetLastError(ncclComm_t /*comm*/) { return Device::instance().error_text.c_str(); }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  static int serial = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &id->creator);
  id->serial = ++serial;
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  *comm = new FakeCommunicator{id, rank, join(ranks, id, rank), config->blocking == 0};
  if (Device::instance().refuse_to_start) return ncclInvalidUsage;
  return (*comm)->in_progress ? ncclInProgress : ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  *error = comm->in_progress ? ncclInProgress : Device::instance().error;
  comm->in_progress = false;
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  Device::instance().synchronize();
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  Device& device = Device::instance();
  if (device.enqueued() > device.finished()) device.fail(ncclSystemError, "aborted");
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  ++group_depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (--group_depth > 0 || open_group.empty()) return ncclSuccess;
  for (const nccl_double::Call& call : open_group) call.comm->in_progress = true;
  Device::instance().enqueue(std::move(open_group));
  open_group = {};
  return ncclInProgress;
}

ncclResult_t ncclSend(const void* data, std::size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t /*stream*/) {
  return add_call(Kind::message, data, nullptr, count, type, ncclSum, peer, comm);
}

ncclResult_t ncclRecv(void* data, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t /*stream*/) {
  return add_call(Kind::message, nullptr, data, count, type, ncclSum, peer, comm);
}

ncclResult_t ncclAllGather(const void* input, void* output, std::size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t /*stream*/) {
  return add_call(Kind::all_gather, input, output, count, type, ncclSum, 0, comm);
}

ncclResult_t ncclReduceScatter(const void* input, void* output, std::size_t count,
                               ncclDataType_t type, ncclRedOp_t op, ncclComm_t comm,
                               cudaStream_t /*stream*/) {
  return add_call(Kind::reduce_scatter, input, output, count, type, op, 0, comm);
}

ncclResult_t ncclAllReduce(const void* input, void* output, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t /*stream*/) {
  return add_call(Kind::all_reduce, input, output, count, type, op, 0, comm);
}

const char* cudaGetErrorString(cudaError_t /*error*/) { return "not ready"; }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new FakeEvent;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  event->after = Device::instance().enqueued();
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  Device& device = Device::instance();
  ++device.queries;
  device.advance();
  return device.finished() >= event->after ? cudaSuccess : cudaErrorNotReady;
}

// One queue serves all streams, so they are in order already.
cudaError_t cudaStreamWaitEvent(cudaStream_t /*stream*/, cudaEvent_t /*event*/,
                                unsigned /*flags*/) {
  return cudaSuccess;
}
