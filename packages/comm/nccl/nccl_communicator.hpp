#pragma once

#include "comm/agree.hpp"
#include "vendor.hpp"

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

  /// Throws `CommError` if a call's result is an error.
  void require(ncclResult_t result, const char* call) const;
  /// Throws `CommError` for an asynchronous error. False while a call is still being put in place.
  bool check(const char* call) const;

  void destroy() noexcept;
  void abort() noexcept;

  mutable bool has_run_collective = false;

 private:
  bool has_started(double since, const Settings& settings) const;

  RankList ranks_;
  ncclComm_t handle_ = nullptr;
};

}  // namespace ostraka::detail
