// Solves laplace(u) = f on a periodic cube by real-to-complex FFTs over pencils, and compares u
// with the known solution. FFTW transforms along the uncut dim; Ostraka turns the pencils.
#include <fftw3.h>

#include <array>
#include <cmath>
#include <iostream>
#include <memory>
#include <numbers>
#include <ostraka/ostraka.hpp>

namespace {

using Complex = Kokkos::complex<double>;
using Buffer = Kokkos::View<Complex*, Kokkos::HostSpace>;
template <class T>
using Block = Kokkos::View<T***, Kokkos::LayoutLeft, Kokkos::HostSpace>;
using Pencils = ostraka::ShardedView<Complex***, Kokkos::LayoutLeft, Kokkos::HostSpace>;
using Transform = std::shared_ptr<fftw_plan_s>;

constexpr int nx = 36, ny = 35, nz = 45;
constexpr int modes = nx / 2 + 1;  // the others are their conjugates
constexpr double two_pi = 2 * std::numbers::pi;

struct Known {
  double u;
  double f;
};

/// u = exp(sin x + cos y + sin z), which has all modes, and its Laplacian.
KOKKOS_FUNCTION Known known(int64_t i, int64_t j, int64_t k) {
  const double a = sin(two_pi * double(i) / nx), b = cos(two_pi * double(j) / ny),
               c = sin(two_pi * double(k) / nz);
  const double u = exp(a + b + c);
  return {u, (3 - a * (a + 1) - b * (b + 1) - c * (c + 1)) * u};
}

KOKKOS_FUNCTION double wave_number(int64_t index, int n) {
  return double(2 * index > n ? index - n : index);
}

Pencils pencils_in(const Buffer& buffer, const ostraka::Mesh& mesh,
                   const ostraka::Sharding& sharding) {
  const std::vector<int64_t> n = sharding.local_shape(mesh.rank());
  return ostraka::wrap(Block<Complex>(buffer.data(), n[0], n[1], n[2]), mesh, sharding);
}

/// All transforms along one dim of a piece, in place. Along dim 0 the other side is real.
Transform plan_along(const Pencils& pencils, int dim, int sign) {
  const bool real = dim == 0, forward = sign == FFTW_FORWARD;
  std::vector<fftw_iodim64> loops;
  for (int d = 0; d < 3; ++d) {
    if (d == dim) continue;
    const int64_t stride = pencils.stride(d), in_reals = real ? 2 * stride : stride;
    loops.push_back(
        {pencils.local_extent(d), forward ? in_reals : stride, forward ? stride : in_reals});
  }
  const fftw_iodim64 line{real ? nx : pencils.extent(dim), pencils.stride(dim),
                          pencils.stride(dim)};
  auto* numbers = reinterpret_cast<fftw_complex*>(pencils.data());
  auto* reals = reinterpret_cast<double*>(pencils.data());
  fftw_plan plan = nullptr;
  if (!real) {
    plan = fftw_plan_guru64_dft(1, &line, 2, loops.data(), numbers, numbers, sign, FFTW_ESTIMATE);
  } else if (forward) {
    plan = fftw_plan_guru64_dft_r2c(1, &line, 2, loops.data(), reals, numbers, FFTW_ESTIMATE);
  } else {
    plan = fftw_plan_guru64_dft_c2r(1, &line, 2, loops.data(), numbers, reals, FFTW_ESTIMATE);
  }
  if (plan == nullptr) throw std::runtime_error("FFTW made no plan");
  return {plan, fftw_destroy_plan};
}

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  int ranks = 0;
  std::array<int, 2> grid{};
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, grid.data());
  const ostraka::Mesh mesh(MPI_COMM_WORLD, grid);

  // Pencils along x, y and z. Each turn stays within one axis of the mesh.
  const std::array<ostraka::Sharding, 3> shardings{{{mesh.shape(), {modes, ny, nz}, "S(1),S(2)"},
                                                    {mesh.shape(), {modes, ny, nz}, "S(0),S(2)"},
                                                    {mesh.shape(), {modes, ny, nz}, "S(0),S(1)"}}};
  int64_t largest = 1;
  for (const ostraka::Sharding& sharding : shardings) {
    const std::vector<int64_t> n = sharding.local_shape(mesh.rank());
    largest = std::max(largest, n[0] * n[1] * n[2]);
  }
  const Buffer first("first", largest), second("second", largest);
  const Pencils x = pencils_in(first, mesh, shardings[0]);
  const Pencils y = pencils_in(second, mesh, shardings[1]);
  const Pencils z = pencils_in(first, mesh, shardings[2]);
  const ostraka::Redistribution x_to_y(x, y), y_to_z(y, z);
  const ostraka::Redistribution z_to_y = y_to_z.adjoint(), y_to_x = x_to_y.adjoint();

  // The real field lies in the same memory as x, so its rows are padded to 2 * modes.
  const Block<double> padded(reinterpret_cast<double*>(first.data()), 2 * modes, x.local_extent(1),
                             x.local_extent(2));
  const auto rows = Kokkos::subview(padded, std::pair(0, nx), Kokkos::ALL, Kokkos::ALL);
  const auto field = ostraka::wrap(rows, mesh, "S(1),S(2)", {nx, ny, nz});

  const auto plan_all = [&](int sign) {
    return std::array{plan_along(x, 0, sign), plan_along(y, 1, sign), plan_along(z, 2, sign)};
  };
  const std::array forward = plan_all(FFTW_FORWARD), backward = plan_all(FFTW_BACKWARD);

  ostraka::fill(
      field, KOKKOS_LAMBDA(int64_t i, int64_t j, int64_t k) { return known(i, j, k).f; });
  fftw_execute(forward[0].get());
  x_to_y(x, y);
  fftw_execute(forward[1].get());
  y_to_z(y, z);
  fftw_execute(forward[2].get());
  ostraka::for_each(
      z, KOKKOS_LAMBDA(Complex & value, int64_t i, int64_t j, int64_t k) {
        const double a = wave_number(i, nx), b = wave_number(j, ny), c = wave_number(k, nz);
        const double squared = a * a + b * b + c * c;
        value *= squared == 0 ? 0.0 : -1 / (squared * nx * ny * nz);
      });
  fftw_execute(backward[2].get());
  z_to_y(z, y);
  fftw_execute(backward[1].get());
  y_to_x(y, x);
  fftw_execute(backward[0].get());

  // The solver gives the solution whose mean is zero. That of exp(sin x) is the Bessel I0(1).
  const double mean = std::pow(1.2660658777520083, 3);
  const auto whole = ostraka::gather(field, 0);
  if (mesh.rank() != 0) return 0;
  double squares = 0;
  for (int k = 0; k < nz; ++k) {
    for (int j = 0; j < ny; ++j) {
      for (int i = 0; i < nx; ++i) squares += std::pow(whole(i, j, k) + mean - known(i, j, k).u, 2);
    }
  }
  const double error = std::sqrt(squares / (nx * ny * nz));
  std::cout << "Poisson on mesh " << mesh << ": the root mean square error is " << error << ".\n";
  return error < 1e-12 ? 0 : 1;
}
