// What threads add to a large move, and what they cost a tiny one. A Serial instance stands for the
// single thread, so that both sides take turns in one process.
#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "rows/rows.hpp"

namespace bench {

#if defined(KOKKOS_ENABLE_SERIAL) && \
    (defined(KOKKOS_ENABLE_OPENMP) || defined(KOKKOS_ENABLE_THREADS))

namespace {

void run_threaded_transpose(const std::string& row, const Meshes& meshes) {
  constexpr Index n = 4096;
  const Ends ends = allocate(meshes.node, {{n, n}, "S(0)", "S(0)", true});
  const auto from = ends.source.local<double**, Kokkos::LayoutRight, Kokkos::HostSpace>();
  const auto to = ends.target.local<double**, Kokkos::LayoutLeft, Kokkos::HostSpace>();
  const Check check{[&] {
                      for (Index i = 0; i < n * n; ++i) ends.input()[i] = double(i);
                      std::fill_n(ends.output(), n * n, -1.0);
                    },
                    [&] {
                      for (Index i = 0; i < n * n; ++i) {
                        const Index number = i % n * n + i / n;
                        if (ends.output()[i] != double(number)) return false;
                      }
                      return true;
                    }};
  check.prepare();

  Race race;
  add_persistent(race, "ostraka", check, ends);
  add_persistent<Kokkos::Serial>(race, "serial-instance", check, ends);
  race.add("deep_copy", check, [&] { Kokkos::deep_copy(to, from); });
  race.run();

  judge(row, race.best("ostraka"), race.best("serial-instance"), faster(1.6));
  judge(row, race.best("ostraka"), race.best("deep_copy"), faster(2));
  print_peers(row, race);
}

void run_threaded_tiny(const std::string& row, const Meshes& meshes) {
  const Ends ends = allocate(meshes.node, {{16, 16}, "S(0)", "S(1)"});
  const Check check = numbering_check(as_matrix(ends));
  check.prepare();

  Race race(5000);
  add_persistent(race, "ostraka", check, ends);
  add_persistent<Kokkos::Serial>(race, "serial-instance", check, ends);
  race.run();

  judge(row, race.best("ostraka"), race.best("serial-instance"), within(1.2));
  print_peers(row, race);
}

}  // namespace

std::vector<Row> thread_rows() {
  return {{"threads", run_threaded_transpose, 1}, {"threads-tiny", run_threaded_tiny}};
}

#else

std::vector<Row> thread_rows() { return {}; }

#endif

}  // namespace bench
