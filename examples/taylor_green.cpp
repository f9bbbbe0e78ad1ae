// taylor_green FOLDER STEPS [SERIES.xdmf]
// Advances a Taylor-Green vortex by a pseudo-spectral method up to step STEPS, from the checkpoint
// in FOLDER if there is one, which any number of ranks may have written. The energy at step 10 is
// compared with the one that spectralDNS gives for this case.
#include <array>
#include <cmath>
#include <iostream>
#include <numbers>
#include <ostraka/ostraka.hpp>

namespace {

using Complex = Kokkos::complex<double>;
using Field = std::array<ostraka::ShardedView<double***>, 3>;
using Modes = std::array<ostraka::ShardedView<Complex***>, 3>;

constexpr int n = 32;
constexpr double dt = 0.01, viscosity = 1.0 / 1600, dx = 2 * std::numbers::pi / n;

template <class Components>
Components make(const ostraka::Mesh& mesh, int last_extent, const char* placements) {
  const auto one = [&](const char* label) {
    return typename Components::value_type(label, mesh, {n, n, last_extent}, placements);
  };
  return {one("x"), one("y"), one("z")};
}

KOKKOS_FUNCTION double wave_number(int64_t index) {
  return double(2 * index >= n ? index - n : index);
}

/// The time derivative of the velocity `u`, into `slope`.
void differentiate(const ostraka::Fft& fft, const Modes& u, const Modes& slope, const Field& v,
                   const Field& curl) {
  ostraka::for_each(
      u[0], u[1], u[2], slope[0], slope[1], slope[2],
      KOKKOS_LAMBDA(Complex x, Complex y, Complex z, Complex & cx, Complex & cy, Complex & cz,
                    int64_t i, int64_t j, int64_t k) {
        const Complex a(0, wave_number(i)), b(0, wave_number(j)), c(0, double(k));
        cx = b * z - c * y, cy = c * x - a * z, cz = a * y - b * x;
      });
  fft.inverse(u, v);
  fft.inverse(slope, curl);
  ostraka::for_each(
      v[0], v[1], v[2], curl[0], curl[1], curl[2],
      KOKKOS_LAMBDA(double x, double y, double z, double& cx, double& cy, double& cz, int64_t,
                    int64_t, int64_t) {
        const double a = y * cz - z * cy, b = z * cx - x * cz, c = x * cy - y * cx;
        cx = a, cy = b, cz = c;
      });
  fft.forward(curl, slope);
  // Drops the aliased modes, takes out the pressure, and adds the viscous term.
  ostraka::for_each(
      u[0], u[1], u[2], slope[0], slope[1], slope[2],
      KOKKOS_LAMBDA(Complex x, Complex y, Complex z, Complex & sx, Complex & sy, Complex & sz,
                    int64_t i, int64_t j, int64_t k) {
        const double a = wave_number(i), b = wave_number(j), c = double(k),
                     squared = a * a + b * b + c * c;
        const double kept = 3 * fmax(fmax(fabs(a), fabs(b)), c) < n + 2 ? 1 : 0;
        const Complex pressure = (a * sx + b * sy + c * sz) / fmax(squared, 1.0);
        sx = kept * (sx - a * pressure) - viscosity * squared * x;
        sy = kept * (sy - b * pressure) - viscosity * squared * y;
        sz = kept * (sz - c * pressure) - viscosity * squared * z;
      });
}

int run(const std::string& folder, int steps, const std::string& series) {
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "-1");
  const auto v = make<Field>(mesh, n, "S(0)"), curl = make<Field>(mesh, n, "S(0)");
  const auto modes = [&] { return make<Modes>(mesh, n / 2 + 1, "S(1)"); };
  const Modes u = modes(), trial = modes(), slope = modes();
  const ostraka::Fft fft(v[0], u[0]);

  int first = 0;
  if (ostraka::has_checkpoint(folder, mesh)) {
    const ostraka::Checkpoint checkpoint(folder, mesh);
    for (const auto& component : u) checkpoint.load_into(component.label(), component);
    first = std::stoi(checkpoint.metadata().at("step"));
  } else {
    ostraka::for_each(
        v[0], v[1], KOKKOS_LAMBDA(double& x, double& y, int64_t i, int64_t j, int64_t k) {
          x = sin(dx * double(i)) * cos(dx * double(j)) * cos(dx * double(k));
          y = -cos(dx * double(i)) * sin(dx * double(j)) * cos(dx * double(k));
        });
    fft.forward(v, u);
  }

  int step = first;
  for (; step < steps; ++step) {  // By the midpoint rule.
    differentiate(fft, u, slope, v, curl);
    for (int c = 0; c < 3; ++c) add(u[c], slope[c] * (dt / 2), ostraka::into(trial[c]));
    differentiate(fft, trial, slope, v, curl);
    for (int c = 0; c < 3; ++c) mul(slope[c], dt, ostraka::into(u[c], 1, 1));
  }
  ostraka::save_checkpoint(folder, {u[0], u[1], u[2]}, {{"step", std::to_string(step)}});

  fft.inverse(u, v);
  if (!series.empty()) {
    ostraka::save(series + "." + std::to_string(step) + ".h5", {{"velocity", ostraka::stack(v, 3)}},
                  {.xdmf = ostraka::Xdmf{series, step * dt, {dx, dx, dx}}});
  }
  const double energy = mean(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]).item<double>() / 2;
  const bool is_right = step != 10 || std::abs(energy - 0.124953117517) < 1e-8;
  std::cout.precision(12);
  if (mesh.rank() == 0) {
    std::cout << "From step " << first << " to " << step << " the energy fell to " << energy
              << (step != 10 ? ".\n"
                  : is_right ? ": as published.\n"
                             : ": wrong.\n");
  }
  return is_right ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  try {
    if (argc < 3) throw std::invalid_argument("usage: taylor_green FOLDER STEPS [SERIES.xdmf]");
    return run(argv[1], std::stoi(argv[2]), argc > 3 ? argv[3] : "");
  } catch (const std::exception& error) {
    std::cerr << "taylor_green: " << error.what() << '\n';
    return 1;
  }
}
