// Solves laplace(u) = f on a periodic cube by real Fourier transforms, and compares u with the
// known solution.
#include <array>
#include <cmath>
#include <iostream>
#include <numbers>
#include <ostraka/ostraka.hpp>

namespace {

using Complex = Kokkos::complex<double>;

constexpr int nx = 36, ny = 35, nz = 45;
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

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  int ranks = 0;
  std::array<int, 2> grid{};
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, grid.data());
  const ostraka::Mesh mesh(MPI_COMM_WORLD, grid);

  const ostraka::ShardedView<double***> field("field", mesh, {nx, ny, nz}, "S(0),S(1)");
  ostraka::fill(
      field, KOKKOS_LAMBDA(int64_t i, int64_t j, int64_t k) { return known(i, j, k).f; });

  const ostraka::ShardedView<Complex***> modes = ostraka::rfftn(field);
  ostraka::for_each(
      modes, KOKKOS_LAMBDA(Complex & mode, int64_t i, int64_t j, int64_t k) {
        const double a = wave_number(i, nx), b = wave_number(j, ny), c = wave_number(k, nz);
        mode *= i + j + k == 0 ? 0.0 : -1 / (a * a + b * b + c * c);
      });
  ostraka::irfftn(modes, nz, ostraka::into(field));

  // That is the solution whose mean is zero. The mean of exp(sin x) is the Bessel function I0(1).
  const double mean = std::pow(1.2660658777520083, 3);
  const double error = ostraka::transform_reduce(
      0.0, KOKKOS_LAMBDA(double a, double b) { return a > b || a != a ? a : b; }, field,
      KOKKOS_LAMBDA(double u, int64_t i, int64_t j, int64_t k) {
        return fabs(u + mean - known(i, j, k).u);
      });
  if (mesh.rank() == 0)
    std::cout << "Poisson on mesh " << mesh << ": the largest error is " << error << ".\n";
  return error < 1e-11 ? 0 : 1;
}
