#include <ostraka/comm/settings.hpp>
#include <ostraka/kernels/detail/kokkos_compat.hpp>
#include <ostraka/view/build_info.hpp>

#include "comm/stream_transport.hpp"
#include "kernels/simd/instruction_set.hpp"
#include "view/gpu_aware_mpi.hpp"

namespace ostraka {
namespace {

/// The start of MPI's own description, which may run over many lines.
std::string mpi_library(const std::string& text) {
  std::string name;
  for (const char c : text) {
    if (c == ',' || c == '\n') break;
    const bool blank = c == ' ' || c == '\t';
    if (!blank || !name.ends_with(' ')) name += blank ? ' ' : c;
  }
  return name;
}

std::string device_path(const detail::MpiFacts& facts) {
  if (!detail::has_device) return "none, since Kokkos has no device";
  detail::GpuAwareness mpi = detail::gpu_awareness(facts);
  if (const std::optional<bool> asked = current_settings().gpu_aware_mpi)
    mpi = {*asked, "OSTRAKA_GPU_AWARE_MPI or the setting says so"};
  return std::string(detail::stream_library().name != nullptr ? "by NCCL; with a host View, "
                                                              : "") +
         (mpi.is_aware ? "by GPU-aware MPI" : "through pinned host memory") + ", since " +
         mpi.reason;
}

}  // namespace

BuildInfo build_info() {
  BuildInfo info;
  info.version = OSTRAKA_VERSION_TEXT;
  info.options = OSTRAKA_OPTIONS_TEXT;
  info.kokkos_version = std::to_string(KOKKOS_VERSION / 10000) + "." +
                        std::to_string(KOKKOS_VERSION / 100 % 100) + "." +
                        std::to_string(KOKKOS_VERSION % 100);
  info.back_ends = {Kokkos::DefaultExecutionSpace::name()};
  const auto add = [&](const char* name) {
    if (info.back_ends.back() != name) info.back_ends.emplace_back(name);
  };
  add(Kokkos::DefaultHostExecutionSpace::name());
#ifdef KOKKOS_ENABLE_SERIAL
  add(Kokkos::Serial::name());
#endif
  const detail::StreamLibrary& library = detail::stream_library();
  info.transport = library.name != nullptr ? library.name() : "MPI";
  const detail::MpiFacts facts = detail::mpi_facts();
  info.mpi = mpi_library(facts.library);
  info.device_path = device_path(facts);
  info.instruction_set = name_of(detail::instruction_set());
  return info;
}

}  // namespace ostraka
