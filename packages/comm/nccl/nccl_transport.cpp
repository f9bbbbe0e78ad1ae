#include "nccl_transport.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <ostraka/comm/log.hpp>
#include <ostraka/sharding/error.hpp>
#include <utility>

#include "comm/context.hpp"
#include "nccl_communicator.hpp"

namespace ostraka::detail {
namespace {

// Each communicator takes device memory for its buffers.
constexpr std::size_t most_communicators = 32;

void check_runtime(RuntimeError result, const char* call) {
  if (result == OSTRAKA_RUNTIME(Success)) return;
  throw CommError(std::string(call) + " failed: " + OSTRAKA_RUNTIME(GetErrorString)(result));
}

bool is_ready(RuntimeError state) {
  if (state != OSTRAKA_RUNTIME(ErrorNotReady)) check_runtime(state, "the device");
  return state == OSTRAKA_RUNTIME(Success);
}

/// Calls that NCCL takes together. It must be ended, whatever they return.
class NcclGroup {
 public:
  void add(ncclResult_t next) {
    if (result_ == ncclSuccess || result_ == ncclInProgress) result_ = next;
  }
  /// The first error, if there was one.
  ncclResult_t end() {
    add(ncclGroupEnd());
    return result_;
  }

 private:
  ncclResult_t result_ = ncclGroupStart();
};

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

ncclResult_t call_collective(const CollectiveCall& call, const CollectiveBuffers& buffers,
                             ncclComm_t handle, RuntimeStream stream) {
  const NcclType scalar = nccl_type(call.scalar);
  const std::size_t count = buffers.bytes / scalar.bytes;
  if (call.kind == CollectiveKind::all_gather) {
    return ncclAllGather(buffers.input, buffers.output, count, scalar.type, handle, stream);
  }
  const auto reduce = call.kind == CollectiveKind::all_reduce ? ncclAllReduce : ncclReduceScatter;
  return reduce(buffers.input, buffers.output, count, scalar.type, nccl_op(call.op), handle,
                stream);
}

class NcclTransport final : public StreamTransport {
 public:
  explicit NcclTransport(const Group& everyone) {
    try {
      agree(everyone, "starting NCCL", [&] {
        for (RuntimeEvent& event : events_) {
          check_runtime(
              OSTRAKA_RUNTIME(EventCreateWithFlags)(&event, OSTRAKA_RUNTIME(EventDisableTiming)),
              "making an event");
        }
      });
      communicators_.emplace_back(everyone);
    } catch (const CommError&) {
      destroy_events();
      throw;
    }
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
    NcclGroup group;
    for (const StreamMessage& to : sends) {
      group.add(ncclSend(to.data, to.bytes, ncclUint8, to.peer, all.handle(), native(stream)));
    }
    for (const StreamMessage& from : receives) {
      group.add(
          ncclRecv(from.data, from.bytes, ncclUint8, from.peer, all.handle(), native(stream)));
    }
    all.require(group.end(), "NCCL's grouped sends and receives");
  }

  bool collective(const CollectiveCall& call, const CollectiveBuffers& buffers,
                  Stream stream) override {
    const NcclCommunicator& members = *find(call.group);
    NcclGroup group;
    if (buffers.seal != nullptr) {
      group.add(ncclAllReduce(buffers.seal, buffers.sum_of_seals, 1, ncclUint64, ncclSum,
                              members.handle(), native(stream)));
    }
    group.add(call_collective(call, buffers, members.handle(), native(stream)));
    members.require(group.end(), "NCCL's collective");
    return !std::exchange(members.has_run_collective, true);
  }

  bool check() override {
    return std::ranges::all_of(communicators_, [](const auto& one) { return one.check("NCCL"); });
  }

  std::uint64_t mark(Stream stream) override {
    record(event(++marks_), stream);
    return marks_;
  }

  void follow(std::uint64_t mark, Stream stream) override { wait_for(event(mark), stream); }

  void order(Stream earlier, Stream later) override {
    record(events_.back(), earlier);
    wait_for(events_.back(), later);
  }

  bool reached(std::uint64_t mark) override {
    return is_ready(OSTRAKA_RUNTIME(EventQuery)(event(mark)));
  }
  bool is_idle(Stream stream) override {
    return is_ready(OSTRAKA_RUNTIME(StreamQuery)(native(stream)));
  }

  void close() noexcept override {
    for (NcclCommunicator& communicator : communicators_) communicator.destroy();
    destroy_events();
  }

  // Aborting one communicator waits for the kernels of all, so each must know before any is freed.
  void abort(std::span<StreamTransport* const> others) noexcept override {
    NcclGroup group;
    for (NcclCommunicator& communicator : communicators_) communicator.abort();
    for (StreamTransport* other : others) other->abort({});
    group.end();
    destroy_events();
  }

 private:
  static RuntimeStream native(Stream stream) { return static_cast<RuntimeStream>(stream); }

  static void record(RuntimeEvent event, Stream stream) {
    check_runtime(OSTRAKA_RUNTIME(EventRecord)(event, native(stream)), "recording an event");
  }
  static void wait_for(RuntimeEvent event, Stream stream) {
    check_runtime(OSTRAKA_RUNTIME(StreamWaitEvent)(native(stream), event, 0),
                  "waiting for an event");
  }

  RuntimeEvent event(std::uint64_t mark) const { return events_[mark % most_marks]; }

  const NcclCommunicator* find(const RankList& group) const {
    const auto found = std::find_if(communicators_.begin(), communicators_.end(),
                                    [&](const auto& known) { return known.ranks() == group; });
    return found == communicators_.end() ? nullptr : &*found;
  }

  void destroy_events() noexcept {
    for (RuntimeEvent& event : events_) {
      if (event != nullptr) void(OSTRAKA_RUNTIME(EventDestroy)(std::exchange(event, nullptr)));
    }
  }

  std::list<NcclCommunicator> communicators_;          ///< The first has all ranks.
  std::array<RuntimeEvent, most_marks + 1> events_{};  ///< The last is for `order`.
  std::uint64_t marks_ = 0;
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
  return OSTRAKA_COLLECTIVES " " + std::to_string(version / 10000) + "." +
         std::to_string(version / 100 % 100) + "." + std::to_string(version % 100);
}

}  // namespace

StreamLibrary nccl_library() { return {connect_nccl, nccl_name}; }

}  // namespace ostraka::detail
