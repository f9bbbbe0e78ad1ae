// The kernels on one GPU, on tensors of 1 GiB, beside a copy or the vendor's product.
// With --small it runs 4 MiB on any back end and checks only the results.

#include <algorithm>
#include <cstdio>
#include <ostraka/view/scope_guard.hpp>
#include <string>

#include "support/usable_device.hpp"
#include "workloads.hpp"

void ostraka::bench::time_in_turn(DeviceTiming& timing, const std::function<void()>& ours,
                                  const std::function<void()>& peer) {
  constexpr int most_repeats = 15;
  constexpr double most_seconds = 1;
  std::vector<double> samples[2];
  const Kokkos::Timer all;
  for (int repeat = 0; repeat < most_repeats && all.seconds() < most_seconds; ++repeat) {
    for (const int side : {0, 1}) {
      Kokkos::fence();
      const Kokkos::Timer timer;
      side == 0 ? peer() : ours();
      Kokkos::fence();
      samples[side].push_back(timer.seconds());
    }
  }
  for (std::vector<double>& side : samples) std::ranges::sort(side);
  timing.peer_seconds = samples[0][samples[0].size() / 2];
  timing.seconds = samples[1][samples[1].size() / 2];
}

namespace {

/// Whether it passes.
bool report(const ostraka::bench::DeviceTiming& timing, bool small) {
  const double ratio = timing.peer_seconds / timing.seconds;
  const bool is_judged = !small && !timing.peer.empty(), met = ratio >= timing.target;
  std::printf("%-18s %9.3f ms", timing.workload.c_str(), 1e3 * timing.seconds);
  if (is_judged) {
    std::printf("  %-11s %9.3f ms  ratio %5.2f, target %4.2f", timing.peer.c_str(),
                1e3 * timing.peer_seconds, ratio, timing.target);
  }
  std::puts(!timing.correct ? "  WRONG RESULT"
            : !is_judged    ? "  correct"
            : met           ? "  met"
                            : "  MISSED");
  return timing.correct && (met || !is_judged);
}

int run(int argc, char** argv, bool small) {
  namespace bench = ostraka::bench;
  const ostraka::ScopeGuard guard(argc, argv);
  std::printf("On %s. A ratio is the peer's time over Ostraka's.\n",
              Kokkos::DefaultExecutionSpace::name());
  bool passed = true;
  for (const auto time : {bench::time_tiles, bench::time_operations, bench::time_products}) {
    for (const auto& timing : time(small ? 512 : 8192)) passed &= report(timing, small);
  }
  return passed ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  const bool small = argc == 2 && argv[1] == std::string("--small");
  if (argc > 1 && !small) {
    std::fprintf(stderr, "usage: %s [--small]\n", argv[0]);
    return 2;
  }
  if (!small && !ostraka::test::built_for_gpu) {
    std::puts("Skipped: Kokkos was built without a GPU back end; --small runs on the host.");
    return ostraka::test::skipped_status;
  }
  if (!ostraka::test::kokkos_can_start()) {
    std::puts("Skipped: Kokkos was built for a GPU, and none is usable.");
    return ostraka::test::skipped_status;
  }
  return run(argc, argv, small);
}
