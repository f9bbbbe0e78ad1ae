// NCCL's and CUDA's functions, on top of the fake device.
#include <list>
#include <support/heap_count.hpp>

#include "fake_device.hpp"

using nccl_double::Device;
using nccl_double::Kind;
using ostraka::test::UncountedHeap;

struct FakeEvent {
  FakeStream* stream = nullptr;
  long after = 0;  ///< The items that come before it.
};

namespace {

int group_depth = 0;
std::shared_ptr<nccl_double::Group> open_group;
bool has_aborts = false;

ncclResult_t misused(const char* text) {
  Device::instance().note_misuse(text);
  return ncclInvalidUsage;
}

ncclResult_t add_call(Kind kind, const void* input, void* output, std::size_t count,
                      ncclDataType_t type, ncclRedOp_t op, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  const UncountedHeap uncounted;
  if (comm->is_freed || comm->is_in_progress() || peer < 0 || peer >= comm->size()) {
    return misused("a bad peer, or a communicator that is gone or has not settled");
  }
  if (!open_group) open_group = std::make_shared<nccl_double::Group>(comm, stream);
  if (open_group->comm != comm || open_group->stream != stream) {
    return misused("the double's groups keep to one communicator and stream");
  }
  ncclGroupStart();
  open_group->calls.push_back({{kind, type, op, static_cast<int>(count)}, peer, input, output});
  nccl_double::Counts& counts = Device::instance().counts;
  if (type != ncclUint64) ++(kind == Kind::message ? counts.messages : counts.collectives);
  return ncclGroupEnd();
}

cudaError_t query(const FakeStream* stream, long count) {
  Device::instance().poll();
  return stream == nullptr || stream->finished >= count ? cudaSuccess : cudaErrorNotReady;
}

}  // namespace

ncclResult_t ncclGetVersion(int* version) {
  *version = 22200;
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
  // Never destroyed, so that a use after their end can be told.
  static auto* const communicators = new std::list<FakeCommunicator>;
  const UncountedHeap uncounted;
  if (config->blocking != 0) return misused("the double has no communicators that block");
  // The other members then stay in progress for ever.
  if (Device::instance().refuse_to_start) return ncclInvalidUsage;
  *comm = &communicators->emplace_back(id, ranks, rank);
  return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  const UncountedHeap uncounted;
  if (comm->is_freed) return misused("a communicator that is gone");
  comm->poll();
  *error = Device::instance().error;
  if (*error == ncclSuccess && comm->is_in_progress()) *error = ncclInProgress;
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  Device::instance().synchronize();
  comm->is_freed = true;
  return ncclSuccess;
}

// Its kernels give up at once. Freeing it waits for the device, at the end of the group.
ncclResult_t ncclCommAbort(ncclComm_t comm) {
  ncclGroupStart();
  comm->is_aborted = comm->is_freed = has_aborts = true;
  return ncclGroupEnd();
}

ncclResult_t ncclGroupStart() {
  ++group_depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  const UncountedHeap uncounted;
  if (--group_depth > 0) return ncclSuccess;
  if (std::exchange(has_aborts, false)) Device::instance().synchronize();
  if (!open_group) return ncclSuccess;
  ++Device::instance().counts.groups;
  ncclComm_t comm = open_group->comm;
  comm->submit(std::exchange(open_group, nullptr));
  return ncclInProgress;
}

ncclResult_t ncclSend(const void* data, std::size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  return add_call(Kind::message, data, nullptr, count, type, ncclSum, peer, comm, stream);
}

ncclResult_t ncclRecv(void* data, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return add_call(Kind::message, nullptr, data, count, type, ncclSum, peer, comm, stream);
}

ncclResult_t ncclAllGather(const void* input, void* output, std::size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  return add_call(Kind::all_gather, input, output, count, type, ncclSum, 0, comm, stream);
}

ncclResult_t ncclReduceScatter(const void* input, void* output, std::size_t count,
                               ncclDataType_t type, ncclRedOp_t op, ncclComm_t comm,
                               cudaStream_t stream) {
  return add_call(Kind::reduce_scatter, input, output, count, type, op, 0, comm, stream);
}

ncclResult_t ncclAllReduce(const void* input, void* output, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  return add_call(Kind::all_reduce, input, output, count, type, op, 0, comm, stream);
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

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->stream = &Device::instance().stream(stream);
  event->after = event->stream->enqueued();
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return query(event->stream, event->after); }

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  const FakeStream& queue = Device::instance().stream(stream);
  return query(&queue, queue.enqueued());
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  Device& device = Device::instance();
  device.enqueue(device.stream(stream), {.awaited = event->stream, .count = event->after});
  return cudaSuccess;
}
