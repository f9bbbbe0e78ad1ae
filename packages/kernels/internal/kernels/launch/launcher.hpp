#pragma once

#include <optional>
#include <ostraka/kernels/detail/execution.hpp>
#include <ostraka/kernels/detail/launch_kernel.hpp>
#include <ostraka/kernels/space.hpp>

#include "kernels/launch/thresholds.hpp"

namespace ostraka::detail {

/// Runs one call's kernels on the caller's instance, or on a default one. Work on the host has
/// finished when it is handed over, and work on a device is queued.
class Launcher {
 public:
  using Device = Kokkos::DefaultExecutionSpace;
  using Host = Kokkos::DefaultHostExecutionSpace;

  /// For the calling thread alone.
  Launcher() = default;
  /// Waits for the caller's earlier work, unless that is on the device and the host keeps away.
  Launcher(const Execution& exec, bool on_device, bool host_touches_data);
  Launcher(const Execution& exec, bool on_device) : Launcher(exec, on_device, !on_device) {}
  /// For all threads of the default instance. Waits for nothing.
  static Launcher on_all_threads();

  /// For the kernels that a thread runs within its share.
  Launcher for_one_thread() const {
    Launcher launcher = *this;
    launcher.has_threads_ = false;
    return launcher;
  }

  /// Lets go of the caller's instances.
  void release() {
    device_.reset();
    host_.reset();
    has_threads_ = false;
  }

  bool on_device() const { return device_.has_value(); }
  const Device& device() const { return *device_; }

  Host host() const { return host_ ? *host_ : Host(); }

  int threads() const;
  /// As many as there are, and as this many bytes repay waking.
  std::int64_t threads_for(double bytes) const {
    if (!has_threads_ || bytes < 2 * least_bytes_for_thread) return 1;
    return std::int64_t(std::min(double(threads()), bytes / least_bytes_for_thread));
  }

  /// Calls `work(thread, first, last)` for each host thread's share of the tasks.
  template <class Work>
  void share(const char* label, std::int64_t tasks, std::int64_t threads, const Work& work) const {
    if (!has_threads_ || threads <= 1 || tasks <= 1) return work(0, 0, tasks);
    const auto call = [](const void* erased, std::int64_t thread, std::int64_t first,
                         std::int64_t last) {
      (*static_cast<const Work*>(erased))(thread, first, last);
    };
    launch_shares(label, {call, &work, tasks, std::min(tasks, threads)});
  }

  /// Calls `body(i)` for each i below `count`, on the device or the host's threads, and finishes.
  /// One call takes about as long as moving `bytes` would.
  template <class Body>
  void for_each(const char* label, std::int64_t count, std::int64_t bytes, const Body& body) const {
    if (on_device()) {
      launch_kernel(label, Range<Device>(device(), 0, count), body);
      return finish();
    }
    share(label, count, threads_for(double(count) * double(bytes)),
          [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
            const Body own = body;  // The compiler then knows that no store changes it.
            for (; first < last; ++first) own(first);
          });
  }

  /// Between the host's memory and the kernels', in either direction, and in their order.
  void copy(void* to, const void* from, std::size_t bytes, Space from_space = Space::host) const;

  /// Waits for the device, unless the caller's own instance orders what follows.
  void finish() const {
    if (on_device() && !device_is_callers_) fence(device());
  }

  /// Public for Kokkos, which names the type of what it launches.
  struct Shares {
    void operator()(std::int64_t thread) const;

    void (*call)(const void* work, std::int64_t thread, std::int64_t first, std::int64_t last);
    const void* work;
    std::int64_t tasks;
    std::int64_t threads;
  };

 private:
  void launch_shares(const char* label, Shares shares) const;

  std::optional<Device> device_;
  std::optional<Host> host_;  ///< The caller's. Making a default one may allocate, so that waits.
  bool has_threads_ = false;
  bool device_is_callers_ = false;
};

/// Whether kernels on memory in that space are queued on a stream.
inline bool is_on_device(Space space) {
  return has_device ? space == Space::device : is_simulated();
}

inline Launcher launcher_for(const Execution& exec, Space space) {
  return {exec, is_on_device(space)};
}

}  // namespace ostraka::detail
