#pragma once

#include <nccl.h>

#include <ostraka/comm/detail/agree.hpp>

namespace ostraka::detail {

/// A NCCL communicator whose calls never block, so that waits for a peer can be watched.
class NcclCommunicator {
 public:
  /// Collective over the group, through which the id is passed. Throws on all members or none.
  explicit NcclCommunicator(const Group& group);
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;
  /// Leaves the handle alone: destroying it is collective, and this is not.
  ~NcclCommunicator() = default;

  const RankList& ranks() const { return ranks_; }
  ncclComm_t handle() const { return handle_; }

  /// Takes a call's result, and waits until NCCL has put the call on its stream.
  void settle(ncclResult_t result, const char* call) const;
  /// Throws `CommError` for an asynchronous error. False while a call is still being put in place.
  bool check(const char* call) const;

  void destroy() noexcept;
  void abort() noexcept;

 private:
  Context& context_;
  RankList ranks_;
  ncclComm_t handle_ = nullptr;
};

}  // namespace ostraka::detail
