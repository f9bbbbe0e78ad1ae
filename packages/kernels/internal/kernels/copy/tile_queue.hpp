#pragma once

#include "kernels/copy/tile_job.hpp"
#include "kernels/launch/launcher.hpp"

namespace ostraka::detail {

/// Runs a move's tile jobs on the caller's instance: host jobs at once, device jobs in batches.
class TileQueue {
 public:
  /// Makes the tables that device jobs need, which all queues share.
  static void prepare_device_tables();
  static void free_device_tables();

  void open(const Execution& exec, bool device_jobs, bool host_touches_data) {
    launcher_ = {exec, device_jobs, host_touches_data};
  }
  void close();

  void run(bool on_device, const TileJob& job);
  /// Starts the device jobs so far.
  void launch();
  /// Also waits for them, and makes streamed stores visible.
  void flush();
  /// The same, for work that the stream orders: there is no need to wait.
  void flush_in_order() {
    launch();
    running_ = false;
  }

  /// The same, if nothing else will wait for them. The caller may then destroy its instance.
  void leave_to_instance();
  /// All jobs so far come before the end of a stream transfer, by which they can be waited for.
  void leave_to_stream();

  const Launcher& launcher() const { return launcher_; }

 private:
  Launcher launcher_;
  bool streamed_ = false;
  bool recorded_ = false;
  bool running_ = false;
};

}  // namespace ostraka::detail
