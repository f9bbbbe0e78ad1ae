#pragma once

#include <ostraka/view/detail/execution.hpp>

namespace ostraka::detail {

/// A move of any kind that has started, as a `Request` sees it.
class Pending {
 public:
  virtual bool test() = 0;
  virtual void wait() = 0;
  /// Orders `exec` after the move. Only a move that is not on a stream has to finish for that.
  virtual void wait(const Kokkos::DefaultExecutionSpace& exec) = 0;
  /// For a move that nobody will wait for: lets go of its Views as soon as that is safe.
  virtual void drop() noexcept = 0;

  /// Ends a blocking call, which need not wait for work that is ordered on the caller's instance.
  void complete(const Execution& exec) { exec.device != nullptr ? wait(*exec.device) : wait(); }

  /// Set while a `Request` stands for this move.
  bool requested = false;

 protected:
  ~Pending() = default;
};

}  // namespace ostraka::detail
