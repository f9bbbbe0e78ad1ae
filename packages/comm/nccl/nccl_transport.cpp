#include "nccl_transport.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <list>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/comm/log.hpp>
#include <ostraka/sharding/error.hpp>

#include "nccl_communicator.hpp"

namespace ostraka::detail {
namespace {

// Each communicator takes device memory for its buffers.
constexpr std::size_t most_communicators = 32;

void check_cuda(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  throw CommError(std::string(call) + " failed: " + cudaGetErrorString(result));
}

struct NcclType {
  ncclDataType_t type;
  std::int64_t bytes;
};

NcclType nccl_type(VendorScalar scalar) {
  if (scalar == VendorScalar::int32) return {ncclInt32, 4};
  if (scalar == VendorScalar::int64) return {ncclInt64, 8};
  if (scalar == VendorScalar::float32) return {ncclFloat32, 4};
  if (scalar == VendorScalar::float64) return {ncclFloat64, 8};
  return {ncclUint8, 1};
}

ncclRedOp_t nccl_op(ReduceOp op) {
  if (op == ReduceOp::max) return ncclMax;
  if (op == ReduceOp::min) return ncclMin;
  return op == ReduceOp::prod ? ncclProd : ncclSum;
}

class NcclTransport final : public StreamTransport {
 public:
  explicit NcclTransport(const Group& everyone) {
    agree(everyone, "starting NCCL", [&] {
      for (cudaEvent_t& event : events_) {
        check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
      }
    });
    communicators_.emplace_back(everyone);
  }

  void add_group(const Group& group) override {
    if (has_group(group.ranks)) return;
    const bool full = communicators_.size() >= most_communicators;
    if (!gather_records(group, "starting NCCL", full ? "full" : "", 1).empty()) return;
    try {
      communicators_.emplace_back(group);
    } catch (const CommError& error) {
      // Other groups go on, so this one must too: its plans use sends and receives.
      if (!group.context.usable()) throw;
      if (group.position() == 0) log(LogLevel::warning, error.what());
    }
  }

  bool has_group(const RankList& group) const override { return find(group) != nullptr; }

  void exchange(std::span<const StreamMessage> sends, std::span<const StreamMessage> receives,
                Stream stream) override {
    const NcclCommunicator& all = communicators_.front();
    ncclResult_t result = ncclGroupStart();
    const auto note = [&](ncclResult_t next) {
      if (result == ncclSuccess || result == ncclInProgress) result = next;
    };
    for (const StreamMessage& send : sends) {
      note(ncclSend(send.data, send.bytes, ncclUint8, send.peer, all.handle(), cuda(stream)));
    }
    for (const StreamMessage& from : receives) {
      note(ncclRecv(from.data, from.bytes, ncclUint8, from.peer, all.handle(), cuda(stream)));
    }
    note(ncclGroupEnd());
    all.settle(result, "NCCL's grouped sends and receives");
  }

  void collective(const CollectiveCall& call, const std::byte* input, std::byte* output,
                  std::int64_t bytes, Stream stream) override {
    const NcclCommunicator& group = *find(call.group);
    const NcclType scalar = nccl_type(call.scalar);
    const std::size_t count = bytes / scalar.bytes;
    if (call.kind == CollectiveKind::all_gather) {
      group.settle(ncclAllGather(input, output, count, scalar.type, group.handle(), cuda(stream)),
                   "ncclAllGather");
    } else if (call.kind == CollectiveKind::reduce_scatter) {
      group.settle(ncclReduceScatter(input, output, count, scalar.type, nccl_op(call.op),
                                     group.handle(), cuda(stream)),
                   "ncclReduceScatter");
    } else {
      group.settle(ncclAllReduce(input, output, count, scalar.type, nccl_op(call.op),
                                 group.handle(), cuda(stream)),
                   "ncclAllReduce");
    }
  }

  std::uint64_t mark(Stream stream) override {
    check_cuda(cudaEventRecord(event(++marks_), cuda(stream)), "cudaEventRecord");
    return marks_;
  }

  void follow(std::uint64_t mark, Stream stream) override {
    if (ended_) return;
    check_cuda(cudaStreamWaitEvent(cuda(stream), event(mark), 0), "cudaStreamWaitEvent");
  }

  bool reached(std::uint64_t mark) override {
    if (ended_) throw CommError("NCCL was stopped, since another move failed");
    const cudaError_t state = cudaEventQuery(event(mark));
    // A stream also goes on when NCCL has given up, so errors are looked for afterwards.
    check();
    if (state != cudaErrorNotReady) check_cuda(state, "the device");
    return state == cudaSuccess;
  }

  void check() override {
    for (const NcclCommunicator& communicator : communicators_) communicator.check("NCCL");
  }

  void close() noexcept override { end(&NcclCommunicator::destroy); }
  void abort() noexcept override { end(&NcclCommunicator::abort); }

 private:
  static cudaStream_t cuda(Stream stream) { return static_cast<cudaStream_t>(stream); }

  /// An event that has been used again stands for later work, which implies the earlier.
  cudaEvent_t event(std::uint64_t mark) const { return events_[mark % events_.size()]; }

  const NcclCommunicator* find(const RankList& group) const {
    const auto found = std::find_if(communicators_.begin(), communicators_.end(),
                                    [&](const auto& known) { return known.ranks() == group; });
    return found == communicators_.end() ? nullptr : &*found;
  }

  void end(void (NcclCommunicator::*how)() noexcept) noexcept {
    if (ended_) return;
    for (NcclCommunicator& communicator : communicators_) (communicator.*how)();
    for (cudaEvent_t event : events_) cudaEventDestroy(event);
    ended_ = true;
  }

  std::list<NcclCommunicator> communicators_;  ///< The first has all ranks.
  std::array<cudaEvent_t, 32> events_{};
  std::uint64_t marks_ = 0;
  bool ended_ = false;
};

std::shared_ptr<StreamTransport> connect_nccl(const Group& everyone) {
  try {
    return std::make_shared<NcclTransport>(everyone);
  } catch (const CommError& error) {
    if (!everyone.context.usable()) throw;
    if (everyone.position() == 0) {
      log(LogLevel::warning,
          std::string("NCCL cannot start, so device memory goes over MPI; it needs a GPU for each "
                      "rank, and Kokkos started before the first mesh: ") +
              error.what());
    }
    return nullptr;
  }
}

std::string nccl_name() {
  int version = 0;
  ncclGetVersion(&version);
  return "NCCL " + std::to_string(version / 10000) + "." + std::to_string(version / 100 % 100) +
         "." + std::to_string(version % 100);
}

}  // namespace

StreamLibrary nccl_library() { return {connect_nccl, nccl_name}; }

}  // namespace ostraka::detail
