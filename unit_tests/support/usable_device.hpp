#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <cstdio>
#include <cstdlib>

namespace ostraka::test {

inline constexpr int skipped_status = 77;

inline constexpr bool built_for_gpu =
    !std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>;

/// Whether Kokkos can start. Built for a GPU and finding none, it aborts, so a child process tries.
inline bool kokkos_can_start() {
  if (!built_for_gpu) return true;
  const pid_t child = fork();
  if (child == 0) {
    if (std::freopen("/dev/null", "w", stderr) == nullptr) std::_Exit(EXIT_FAILURE);
    Kokkos::initialize();
    std::_Exit(EXIT_SUCCESS);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace ostraka::test
