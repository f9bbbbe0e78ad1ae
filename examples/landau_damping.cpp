// A particle-in-cell plasma in one dim. A small wave of density dies away at Landau's rate, which
// is 0.1534 for a wave number of 0.5. Prints the time and the wave's electric field.
#include <cmath>
#include <iostream>
#include <numbers>
#include <ostraka/ostraka.hpp>
#include <vector>

namespace {

using Complex = Kokkos::complex<double>;

struct Particle {
  double x;  ///< In cells.
  double v;
  double weight;
};

constexpr int cells = 64, count = 46368, steps = 180;
constexpr double dt = 0.1, wave_number = 0.5, dx = 2 * std::numbers::pi / wave_number / cells;

/// On a Fibonacci lattice in position and velocity, with weights that make a Maxwellian. That has
/// far less noise than random places.
KOKKOS_FUNCTION Particle initial(int64_t number) {
  const double x = double(number * 28657 % count) * cells / count, dv = 12.0 / count;
  const double v = (double(number) + 0.5) * dv - 6;
  const double density = 1 + 0.01 * cos(wave_number * x * dx);
  return {x, v, density * exp(-v * v / 2) / sqrt(2 * std::numbers::pi) * dv * cells};
}

/// Between the second peak and the last. The first still holds modes that die faster.
double damping_rate(const std::vector<double>& amplitudes) {
  std::vector<std::size_t> peaks;
  for (std::size_t k = 1; k + 1 < amplitudes.size(); ++k) {
    if (amplitudes[k] > amplitudes[k - 1] && amplitudes[k] > amplitudes[k + 1]) peaks.push_back(k);
  }
  if (peaks.size() < 3) return 0;
  return std::log(amplitudes[peaks[1]] / amplitudes[peaks.back()]) /
         (dt * double(peaks.back() - peaks[1]));
}

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "-1");
  const ostraka::Halo halo{.widths = {{0, 1}}, .periodic = {true}};
  const ostraka::HaloView<double*> density("density", mesh, {cells}, "S(0)", halo);
  const ostraka::HaloView<double*> field("field", mesh, {cells}, "S(0)", halo);
  const ostraka::ShardedView<Complex*> modes("modes", mesh, {cells / 2 + 1}, "R");
  const ostraka::HaloExchange exchange(density), accumulate = exchange.adjoint();
  const ostraka::Fft fft(density.interior(), modes);
  const ostraka::Migration migration(mesh);
  const ostraka::OwnerMap owner_of = density.interior().owner_map();
  const auto rho = density.local(), e = field.local();
  const int64_t first = density.offset(0);

  const ostraka::ShardedView<Particle*> start("particles", mesh, {count}, "S(0)");
  ostraka::fill(
      start, KOKKOS_LAMBDA(int64_t number) { return initial(number); });
  Kokkos::View<Particle*> particles = start.local();

  std::vector<double> amplitudes;
  for (int step = 0; step < steps; ++step) {
    const Kokkos::View<int*> owners("owners", particles.size());
    Kokkos::parallel_for(
        "locate", particles.size(),
        KOKKOS_LAMBDA(int64_t p) { owners(p) = owner_of(int64_t(particles(p).x)); });
    migration.route(owners);
    const Kokkos::View<Particle*> arrived("particles", migration.rows());
    migration({particles}, {arrived});
    particles = arrived;

    Kokkos::deep_copy(rho, 0);
    Kokkos::parallel_for(
        "deposit", particles.size(), KOKKOS_LAMBDA(int64_t p) {
          const Particle own = particles(p);
          const auto cell = int64_t(own.x);
          Kokkos::atomic_add(&rho(cell - first), own.weight * (double(cell + 1) - own.x));
          Kokkos::atomic_add(&rho(cell - first + 1), own.weight * (own.x - double(cell)));
        });
    accumulate(density);

    fft.forward(density.interior(), modes);
    ostraka::for_each(
        modes, KOKKOS_LAMBDA(Complex & mode, int64_t k) {
          mode *= Complex(0, k == 0 ? 0 : -1 / (wave_number * double(k)));
        });
    fft.inverse(modes, field.interior());
    exchange(field);
    amplitudes.push_back(abs(slice(modes, 0, 1, 2)).item<double>() * 2 / cells);
    if (mesh.rank() == 0) std::cout << step * dt << ' ' << amplitudes.back() << '\n';

    const double kick = step == 0 ? dt / 2 : dt;  // Leapfrog keeps velocities half a step ahead.
    Kokkos::parallel_for(
        "push", particles.size(), KOKKOS_LAMBDA(int64_t p) {
          Particle& own = particles(p);
          const auto cell = int64_t(own.x);
          own.v += kick * (e(cell - first) * (double(cell + 1) - own.x) +
                           e(cell - first + 1) * (own.x - double(cell)));
          own.x = fmod(own.x + own.v * dt / dx + cells, double(cells));
        });
  }
  const double rate = damping_rate(amplitudes);
  if (mesh.rank() == 0) std::cout << "# The damping rate is " << rate << "; Landau's is 0.1534.\n";
  return std::abs(rate - 0.1534) < 0.003 ? 0 : 1;
}
