#pragma once

#include <ostraka/kernels/detail/execution.hpp>

#include "comm/stream_transfer.hpp"

namespace ostraka::detail {

/// An instance of Ostraka's own, for a move that overlaps the kernels on its caller's. One serves
/// all, since moves on streams follow each other anyway.
class SideStream {
 public:
  /// Makes the instance, which allocates.
  static void prepare();

  /// Orders it after the work that is on the caller's instance now.
  SideStream(const Execution& caller, StreamTransfer& transfer);
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;
  ~SideStream();

  Execution execution() const { return instance_; }

 private:
  const Kokkos::DefaultExecutionSpace& instance_;
  Stream simulated_before_ = nullptr;
};

}  // namespace ostraka::detail
