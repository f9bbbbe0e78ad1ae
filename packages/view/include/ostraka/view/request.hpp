/// @file
/// These calls finish a collective one, but each rank makes them when it likes. `test` and `wait`
/// throw `CommError` if the move fails.
#pragma once

#include <memory>
#include <ostraka/kernels/detail/execution.hpp>

namespace ostraka {
namespace detail {

class Move;
class Pending;

}  // namespace detail

/// A move that has started. It keeps its Views alive. Every `test` or `wait` advances all open
/// requests, so they may be waited on in any order; one that is dropped finishes in later calls.
/// A call that reads its target, or writes either end, first finishes it.
class Request {
 public:
  /// A request that has finished.
  Request() = default;
  explicit Request(std::shared_ptr<detail::Pending> move);
  Request(Request&& other) noexcept = default;
  Request& operator=(Request&& other) noexcept;
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request();

  /// Does what it can without waiting for another rank, and says whether the move has finished.
  bool test();
  /// Returns when the target is complete and no other rank still reads the source.
  void wait();
  /// Orders later work on `exec` after the move. It may block the host.
  template <detail::ExecutionSpace Exec>
  void wait(const Exec& exec) {
    if constexpr (std::is_same_v<Exec, Kokkos::DefaultExecutionSpace>) {
      wait_for(exec);
    } else {
      wait();
    }
  }

 private:
  void wait_for(const Kokkos::DefaultExecutionSpace& exec);
  void drop() noexcept;

  std::shared_ptr<detail::Pending> move_;
};

}  // namespace ostraka
