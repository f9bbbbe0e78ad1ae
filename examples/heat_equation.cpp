// heat_equation FOLDER STEPS
// Advances the heat equation on a periodic cube up to step STEPS, from the checkpoint in FOLDER if
// there is one, which any number of ranks may have written. Compares with the known solution.
#include <array>
#include <cmath>
#include <iostream>
#include <numbers>
#include <ostraka/ostraka.hpp>
#include <string>

namespace {

using Field = ostraka::HaloView<double***>;
using Exec = Kokkos::DefaultExecutionSpace;
using Corner = Kokkos::Array<int64_t, 3>;

constexpr int64_t n = 30;
constexpr double rate = 0.125;  // diffusivity * dt / dx^2
constexpr double angle = 2 * std::numbers::pi / n;
constexpr int steps_between_checkpoints = 25;

/// A wave across all three dims. Each step only scales it.
KOKKOS_FUNCTION double wave(int64_t i, int64_t j, int64_t k) {
  return sin(angle * double(i + 2 * j + 3 * k) + 1);
}

double amplitude(int step) {
  const double cosines = std::cos(angle) + std::cos(2 * angle) + std::cos(3 * angle);
  return std::pow(1 + rate * (2 * cosines - 6), step);
}

/// Updates the cells from `begin` to `end` of the ghosted Views.
void diffuse(const Exec& exec, const Field& from, const Field& to, Corner begin, Corner end) {
  if (begin[0] >= end[0] || begin[1] >= end[1] || begin[2] >= end[2]) return;
  const auto u = from.local(), v = to.local();
  using Cells = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3>, Kokkos::IndexType<int64_t>>;
  Kokkos::parallel_for(
      "diffuse", Cells(exec, begin, end), KOKKOS_LAMBDA(int64_t i, int64_t j, int64_t k) {
        const double around = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) +
                              u(i, j, k - 1) + u(i, j, k + 1);
        v(i, j, k) = u(i, j, k) + rate * (around - 6 * u(i, j, k));
      });
}

void advance(const Exec& exec, const ostraka::HaloExchange& exchange, const Field& u,
             const Field& next) {
  const auto own = u.interior();
  Corner begin{1, 1, 1};
  Corner end{own.local_extent(0) + 1, own.local_extent(1) + 1, own.local_extent(2) + 1};

  ostraka::Request ghosts = exchange.start(exec, u);
  diffuse(exec, u, next, {2, 2, 2}, {end[0] - 1, end[1] - 1, end[2] - 1});  // reads no ghost cell
  ghosts.wait(exec);

  // The cells next to the ghosts, one face at a time.
  for (int d = 0; d < 3 && begin[d] < end[d]; ++d) {
    Corner low_end = end, high_begin = begin;
    low_end[d] = begin[d] + 1;
    high_begin[d] = end[d] - 1;
    diffuse(exec, u, next, begin, low_end);
    diffuse(exec, u, next, high_begin, end);
    ++begin[d];
    --end[d];
  }
}

/// The number of this rank's cells that differ from the known solution.
int count_wrong(const Field& u, int step) {
  const double scale = amplitude(step);
  const Kokkos::View<int> wrong("wrong");
  ostraka::for_each(
      u.interior(), KOKKOS_LAMBDA(double value, int64_t i, int64_t j, int64_t k) {
        if (!(fabs(value - scale * wave(i, j, k)) < 1e-13)) Kokkos::atomic_add(&wrong(), 1);
      });
  int count = 0;
  Kokkos::deep_copy(count, wrong);
  return count;
}

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  const std::string folder = argc > 1 ? argv[1] : "heat_checkpoint";
  const int last_step = argc > 2 ? std::stoi(argv[2]) : 40;

  int ranks = 0;
  std::array<int, 3> sizes{};
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 3, sizes.data());
  const ostraka::Mesh mesh(MPI_COMM_WORLD, sizes);

  const ostraka::Halo halo{.widths = {1}, .periodic = {true}, .corners = false};
  Field u("u", mesh, {n, n, n}, "S(0),S(1),S(2)", halo);
  Field next("next", mesh, {n, n, n}, "S(0),S(1),S(2)", halo);
  const ostraka::HaloExchange exchange(u);

  int first_step = 0;
  if (ostraka::has_checkpoint(folder, mesh)) {
    const ostraka::Checkpoint checkpoint(folder, mesh);
    checkpoint.load_into("u", u.interior());
    first_step = std::stoi(checkpoint.metadata().at("step"));
  } else {
    ostraka::fill(
        u.interior(), KOKKOS_LAMBDA(int64_t i, int64_t j, int64_t k) { return wave(i, j, k); });
  }

  const Exec exec;
  int step = first_step;
  while (step < last_step) {
    advance(exec, exchange, u, next);
    std::swap(u, next);
    if (++step % steps_between_checkpoints == 0 || step == last_step) {
      ostraka::save_checkpoint(folder, {{"u", u.interior()}}, {{"step", std::to_string(step)}});
    }
  }

  int wrong = count_wrong(u, step);
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (mesh.rank() == 0) {
    std::cout << "From step " << first_step << " to " << step << " on mesh " << mesh << ": "
              << wrong << " cells are wrong.\n";
  }
  return wrong == 0 ? 0 : 1;
}
