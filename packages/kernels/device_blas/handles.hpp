#pragma once

#include <array>

#include "kernels/memory/stream_scratch.hpp"

namespace ostraka::detail::contract {

/// A handle has its library's workspace, so instances that work at once need one each.
template <class Handle, class Make, class Destroy>
Handle handle_for(const Kokkos::DefaultExecutionSpace& exec, const Make& make, Destroy destroy) {
  static std::array<Handle, stream_slots> handles{};
  Handle& handle = handles[slot_of(exec)];
  if (handle == nullptr) {
    fence_everything();  // Making one waits for the device.
    handle = make();
    Kokkos::push_finalize_hook([&handle, destroy] { destroy(std::exchange(handle, nullptr)); });
  }
  return handle;
}

}  // namespace ostraka::detail::contract
