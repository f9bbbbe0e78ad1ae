// Every difference between Kokkos 3.4 and 5.x, and every use of its internals or of a back end.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <memory>
#include <ostraka/kernels/detail/simulated_device.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace ostraka::detail {

using DeviceSpace = Kokkos::DefaultExecutionSpace::memory_space;

/// Host memory that kernels on the default execution space can address.
#if KOKKOS_VERSION >= 40000
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_CUDA)
using PinnedSpace = Kokkos::CudaHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_HIP)
using PinnedSpace = Kokkos::Experimental::HIPHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

inline constexpr bool has_device = !std::is_same_v<DeviceSpace, Kokkos::HostSpace>;

#ifdef KOKKOS_ENABLE_SERIAL
inline constexpr bool host_has_threads =
    !std::is_same_v<Kokkos::DefaultHostExecutionSpace, Kokkos::Serial>;
#else
inline constexpr bool host_has_threads = true;
#endif

template <class T>
concept ExecutionSpace = Kokkos::is_execution_space<T>::value;

template <class T>
concept KokkosView = Kokkos::is_view<T>::value;

inline bool is_simulated() { return !has_device && simulated_device != nullptr; }

/// The stream that orders the instance's work.
inline Stream stream_of([[maybe_unused]] const Kokkos::DefaultExecutionSpace& exec) {
#if defined(KOKKOS_ENABLE_CUDA)
  return exec.cuda_stream();
#elif defined(KOKKOS_ENABLE_HIP)
  return exec.hip_stream();
#elif defined(KOKKOS_ENABLE_SYCL)
  return &exec.sycl_queue();
#else
  return is_simulated() ? simulated_device->current_stream() : nullptr;
#endif
}

/// An instance with a stream of its own, if there is a device and Kokkos can make one.
inline Kokkos::DefaultExecutionSpace new_instance() {
#if KOKKOS_VERSION >= 40000
  if (has_device)
    return Kokkos::Experimental::partition_space(Kokkos::DefaultExecutionSpace(), 1)[0];
#endif
  return {};
}

/// Every fence of an instance goes through here, so that none blocks behind a rank that is missing.
/// Throws `CommError` if a move on a stream has failed.
template <ExecutionSpace Exec>
void fence(const Exec& exec) {
  if constexpr (std::is_same_v<Exec, Kokkos::DefaultExecutionSpace>) {
    stream_waits.before_fence(stream_of(exec));
    if (is_simulated()) simulated_device->fence_current_stream();
  }
  // The label is short enough for std::string to hold without allocating.
#if KOKKOS_VERSION >= 30500
  exec.fence("ostraka::fence");
#else
  exec.fence();
#endif
}

/// In Kokkos 4, OpenMP's `concurrency()` may be static: it then makes a default instance to ask.
template <ExecutionSpace Exec>
int threads_of(const Exec& exec) {
  if constexpr (requires { Exec::concurrency(exec); }) {
    return Exec::concurrency(exec);
  } else {
    return static_cast<int>(exec.concurrency());
  }
}

/// The same for all instances.
inline void fence_everything() {
  stream_waits.before_global_fence();
  if (is_simulated()) simulated_device->fence_all_streams();
#if KOKKOS_VERSION >= 30500
  Kokkos::fence("ostraka::fence");
#else
  Kokkos::fence();
#endif
}

inline bool kokkos_is_finalized() {
#if KOKKOS_VERSION >= 30700
  return Kokkos::is_finalized();
#else
  return false;
#endif
}

/// Shares ownership of a View's allocation, whatever its type.
using Tracker = Kokkos::Impl::SharedAllocationTracker;

struct Allocation {
  Tracker tracker;
  std::byte* data = nullptr;
};

/// Freeing memory that a device can reach waits for all its streams.
template <class MemorySpace>
struct WaitBeforeFreeing {
  void destroy_shared_allocation() {
    if (!std::is_same_v<MemorySpace, Kokkos::HostSpace> || is_simulated()) {
      stream_waits.before_free();
    }
  }
};

/// Uninitialised memory that Views can own.
template <class MemorySpace>
Allocation allocate_in(const std::string& label, std::size_t bytes) {
  using Record = Kokkos::Impl::SharedAllocationRecord<MemorySpace, WaitBeforeFreeing<MemorySpace>>;
  Record* record = Record::allocate(MemorySpace(), label, bytes);
  Allocation allocation;
  allocation.tracker.assign_allocated_record_to_uninitialized(record);
  allocation.data = static_cast<std::byte*>(record->data());
  return allocation;
}

struct ReleaseOwner {
  std::shared_ptr<const void> owner;
  void destroy_shared_allocation() { owner.reset(); }
};

/// Lets Views keep `owner` alive. `Release` is a parameter only to put off instantiation.
template <class Release = ReleaseOwner>
Tracker tracker_owning(const std::string& label, const std::shared_ptr<const void>& owner) {
  using Record = Kokkos::Impl::SharedAllocationRecord<Kokkos::HostSpace, Release>;
  Record* record = Record::allocate(Kokkos::HostSpace(), label, 1);
  record->m_destroy.owner = owner;
  Tracker tracker;
  tracker.assign_allocated_record_to_uninitialized(record);
  return tracker;
}

template <KokkosView View>
Tracker tracker_of(const View& view) {
  return view.impl_track();
}

/// A View with the pointer and layout of `view` that shares the ownership in `tracker`.
template <KokkosView View>
View with_owner(const View& view, const Tracker& tracker) {
  if constexpr (requires { view.data_handle().tracker(); }) {
    using Handle = std::remove_cvref_t<decltype(view.data_handle())>;
    return View(Handle(tracker, view.data()), view.mapping());
  } else if constexpr (requires { view.data_handle(); }) {
    return view;  // An unmanaged View that is built on mdspan has no tracker.
  } else {
    return View(tracker, view.impl_map());
  }
}

}  // namespace ostraka::detail
