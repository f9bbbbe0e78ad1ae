#pragma once

#include "kernels/launch/launcher.hpp"
#include "kernels/rows/row_copy.hpp"
#include "kernels/rows/row_jobs.hpp"

namespace ostraka::detail {

/// Runs row jobs on the caller's instance: on the host at once, on the device in order.
class RowQueue {
 public:
  void open(const Execution& exec, bool on_device) {
    close();
    launcher_ = {exec, on_device};
  }
  void close() {
    launcher_.release();
    running_ = false;
  }

  template <class Job>
  void run(ElementType type, const Job& job, bool streaming = false);
  void copy(const RowCopy& job) {
    running_ = launcher_.on_device();
    copy_rows(launcher_, job);
  }
  /// Waits for the device jobs so far.
  void flush();

  const Launcher& launcher() const { return launcher_; }

 private:
  Launcher launcher_;
  bool running_ = false;
};

}  // namespace ostraka::detail
