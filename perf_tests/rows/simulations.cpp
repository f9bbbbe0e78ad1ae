// Fourier transforms beside FFTW's MPI plans, and particles beside a hand-written migration.
#include <ostraka/ostraka.hpp>
#include <random>

#include "harness/report.hpp"
#include "peers/hand_written_migration.hpp"
#include "peers/peers.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace simulations {
namespace {

using Exec = Kokkos::DefaultHostExecutionSpace;

void run_fft(const std::string& row, const Meshes& /*meshes*/) {
  constexpr int n = 256;
  const bool is_real = row.starts_with("rfft"), transposed = !row.ends_with("-back");
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "-1");
  const ostraka::AllocationOptions on_host{ostraka::Space::host};
  constexpr ostraka::ElementType complex = ostraka::element_type_of<std::complex<double>>;
  const ostraka::AnyShardedView u("u", mesh, {n, n, n}, "S(0)",
                                  is_real ? ostraka::element_type_of<double> : complex, on_host);
  const ostraka::AnyShardedView k("k", mesh, {n, n, is_real ? n / 2 + 1 : n},
                                  transposed ? "S(1)" : "S(0)", complex, on_host);
  auto* const parts = static_cast<double*>(u.data());
  std::mt19937 random(mesh.rank());
  std::generate_n(parts, u.local_extent(0) * n * n * (is_real ? 1 : 2),
                  [&] { return random() / 0x1p32 - 0.5; });
  const ostraka::Fft plan(u, k);

  // The way back checks Ostraka, and its first row of modes checks FFTW.
  const auto undoes = [&] {
    const ostraka::AnyShardedView back = u * 0;
    plan.inverse(k, back);
    return allclose(back, u, 0, 1e-12);
  };
  Race race;
  race.add("ostraka", {[&] { k *= 0; }, undoes}, [&] { plan.forward(Exec(), u, k); });
  if (const auto fftw = plan_fftw_cube(n, is_real, transposed)) {
    const auto agrees = [&, fftw] {
      const auto* const ours = static_cast<const double*>(k.data());
      return std::equal(ours, ours + 2 * k.extent(2), fftw->result(),
                        [](double a, double b) { return std::abs(a - b) < 1e-9; });
    };
    fftw->set(parts);
    race.add("fftw", {[=] { fftw->set(parts); }, agrees}, [fftw] { fftw->run(); });
  }
  race.run();
  judge(row, race.best("ostraka"), race.best("fftw"), faster(row == "fft" ? 1.3 : 1.2));
}

void run_migration(const std::string& row, const Meshes& /*meshes*/) {
  using Particles = Kokkos::View<Particle*, Kokkos::HostSpace>;
  constexpr int count = 1'000'000;
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "-1");
  const Kokkos::View<int*, Kokkos::HostSpace> owners("owners", count);
  const Particles from("from", count), to("to", count + count / 10);
  std::mt19937 random(mesh.rank());
  for (int i = 0; i < count; ++i) {
    owners(i) = random() % 10 == 0 ? 1 - mesh.rank() : mesh.rank();
    from(i) = {{1, 2, 3}, {double(owners(i)), 5, 6}, std::int64_t{mesh.rank()} * count + i};
  }
  std::int64_t arrived = 0;
  const auto is_right = [&] {
    std::int64_t all = arrived;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    bool right = all == std::int64_t{count} * mesh.size();
    for (std::int64_t i = 0; i < arrived; ++i)
      right = right && to(i).velocity[0] == mesh.rank() && (i == 0 || to(i - 1).id < to(i).id);
    return right;
  };
  const Check check{[&] { std::fill_n(to.data(), to.size(), Particle{}); }, is_right};
  const ostraka::Migration migration(mesh);
  HandWrittenMigration by_hand;
  Race race;
  race.add("ostraka", check, [&] {
    migration.route(Exec(), owners);
    migration(Exec(), {from}, {to});
    arrived = migration.rows();
  });
  race.add("mpi", check, [&] { arrived = by_hand(owners.data(), count, from.data(), to.data()); });
  race.run();
  judge(row, race.best("ostraka"), race.best("mpi"), faster(1.2));
}

}  // namespace
}  // namespace simulations

std::vector<Row> simulation_rows() {
  using namespace simulations;
  return {{"fft", run_fft},
          {"rfft", run_fft},
          {"fft-back", run_fft},
          {"rfft-back", run_fft},
          {"particles", run_migration}};
}

}  // namespace bench
