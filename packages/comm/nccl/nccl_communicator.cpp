#include "nccl_communicator.hpp"

#include <cstring>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/sharding/error.hpp>

#include "../src/watchdog.hpp"

namespace ostraka::detail {
namespace {

constexpr std::string_view starting = "starting NCCL";

[[noreturn]] void throw_nccl_error(ncclResult_t result, const char* call, ncclComm_t handle) {
  const std::string details = ncclGetLastError(handle);
  throw CommError(std::string(call) + " failed: " + ncclGetErrorString(result) +
                  (details.empty() ? "" : " (" + details + ")"));
}

}  // namespace

NcclCommunicator::NcclCommunicator(const Group& group)
    : context_(group.context), ranks_(group.ranks) {
  ncclUniqueId id{};
  agree(group, starting, [&] {
    const ncclResult_t result = group.position() == 0 ? ncclGetUniqueId(&id) : ncclSuccess;
    if (result != ncclSuccess) throw_nccl_error(result, "ncclGetUniqueId", nullptr);
  });
  const std::string mine(reinterpret_cast<const char*>(&id), group.position() == 0 ? sizeof id : 0);
  std::memcpy(&id, gather_records(group, starting, mine).at(0).data(), sizeof id);
  try {
    agree(group, starting, [&] {
      ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
      config.blocking = 0;
      settle(ncclCommInitRankConfig(&handle_, ranks_.size(), id, group.position(), &config),
             "ncclCommInitRankConfig");
    });
  } catch (const Error&) {
    abort();
    throw;
  }
}

bool NcclCommunicator::check(const char* call) const {
  ncclResult_t state = ncclSuccess;
  const ncclResult_t result = ncclCommGetAsyncError(handle_, &state);
  if (result != ncclSuccess) throw_nccl_error(result, "ncclCommGetAsyncError", handle_);
  if (state != ncclSuccess && state != ncclInProgress) throw_nccl_error(state, call, handle_);
  return state == ncclSuccess;
}

void NcclCommunicator::settle(ncclResult_t result, const char* call) const {
  if (result != ncclSuccess && result != ncclInProgress) throw_nccl_error(result, call, handle_);
  if (check(call)) return;
  wait_until(
      context_.settings(), [&] { return check(call); }, NamedWait(call), &context_);
}

void NcclCommunicator::destroy() noexcept {
  if (handle_ != nullptr) ncclCommDestroy(handle_);
  handle_ = nullptr;
}

void NcclCommunicator::abort() noexcept {
  if (handle_ != nullptr) ncclCommAbort(handle_);
  handle_ = nullptr;
}

}  // namespace ostraka::detail
