#pragma once

#include <Kokkos_Core.hpp>
#include <ostraka/comm/settings.hpp>

#include "fake_stream.hpp"
#include "nccl_transport.hpp"

namespace ostraka::test {

inline void synchronize() { nccl_double::Device::instance().synchronize(); }

/// On a GPU, a kernel or the freeing of memory comes after what the stream already holds.
class WithNcclDouble {
 public:
  explicit WithNcclDouble(Settings settings = {}) {
    namespace tools = Kokkos::Tools::Experimental;
    // Settings that differ make the next mesh start NCCL anew.
    static int runs = 0;
    settings.ring_bytes += ++runs;
    settings.force_device_path = DevicePath::both;
    configure(settings);
    nccl_double::Device::instance().reset();
    detail::stream_library() = detail::nccl_library();
    tools::set_begin_parallel_for_callback(
        [](const char*, std::uint32_t, std::uint64_t*) { synchronize(); });
    tools::set_deallocate_data_callback([](Kokkos_Profiling_SpaceHandle, const char*, const void*,
                                           std::uint64_t) { synchronize(); });
  }
  WithNcclDouble(const WithNcclDouble&) = delete;
  WithNcclDouble& operator=(const WithNcclDouble&) = delete;
  ~WithNcclDouble() {
    Kokkos::Tools::Experimental::set_callbacks({});
    detail::stream_library() = {};
    configure({});
  }
};

}  // namespace ostraka::test
