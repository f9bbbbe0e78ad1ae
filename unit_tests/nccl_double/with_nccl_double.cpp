#include "with_nccl_double.hpp"

#include <array>
#include <ostraka/kernels/detail/kokkos_compat.hpp>

#include "comm/transfer.hpp"
#include "nccl_transport.hpp"

namespace ostraka::test {
namespace {

using nccl_double::Device;

std::array<char, 16> stream_handles;

struct DoubleAsDevice final : detail::SimulatedDevice {
  detail::Stream current_stream() override { return stream; }
  detail::Stream switch_to(detail::Stream next) override { return std::exchange(stream, next); }
  void launch(std::function<void()> kernel) override {
    Device::instance().enqueue(Device::instance().stream(stream), {std::move(kernel)});
  }
  void fence_current_stream() override {
    Device::instance().synchronize(&Device::instance().stream(stream));
  }
  void fence_all_streams() override { synchronize(); }

  detail::Stream stream = stream_handles.data();
};

DoubleAsDevice device;

/// A function of the program's own, as in `fill`, cannot be put off, so the host waits for it.
void before_kernel(const char* /*label*/, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
  if (!Device::instance().is_running()) detail::fence(Kokkos::DefaultExecutionSpace());
}

void on_allocation(Kokkos_Profiling_SpaceHandle /*space*/, const char* /*label*/,
                   const void* /*data*/, std::uint64_t /*bytes*/) {
  device.fence_current_stream();
}

void on_freeing(Kokkos_Profiling_SpaceHandle /*space*/, const char* /*label*/, const void* /*data*/,
                std::uint64_t /*bytes*/) {
  synchronize();
}

}  // namespace

WithNcclDouble::WithNcclDouble(Settings settings) {
  namespace tools = Kokkos::Tools::Experimental;
  // Settings that differ make the next mesh start NCCL anew.
  static int runs = 0;
  settings.ring_bytes += ++runs;
  settings.force_device_path = DevicePath::both;
  configure(settings);
  Device::instance().reset();
  detail::stream_library() = detail::nccl_library();
  detail::simulated_device = &device;
  tools::set_begin_parallel_for_callback(before_kernel);
  tools::set_allocate_data_callback(on_allocation);
  tools::set_deallocate_data_callback(on_freeing);
}

WithNcclDouble::~WithNcclDouble() {
  detail::finish_open_transfers();
  synchronize();
  Kokkos::Tools::Experimental::set_callbacks({});
  detail::simulated_device = nullptr;
  detail::stream_library() = {};
  configure({});
}

OnStream::OnStream(int number) : outer_(device.switch_to(&stream_handles.at(number))) {}

OnStream::~OnStream() { device.stream = outer_; }

}  // namespace ostraka::test
