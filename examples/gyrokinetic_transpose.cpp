// A distribution f(x, y, z, v, mu) changes between the two layouts of a gyrokinetic code: one has
// all velocities of a point, for moments, and one all of space, for drifts. The ranks divide no
// extent.
#include <cmath>
#include <iostream>
#include <numbers>
#include <ostraka/ostraka.hpp>

namespace {

using Complex = Kokkos::complex<double>;

constexpr int nx = 11, ny = 13, nz = 7, nvpar = 9, nmu = 5;
constexpr double angle = 2 * std::numbers::pi / ny;

/// How far a velocity drifts along y, in cells.
KOKKOS_FUNCTION double drift(int64_t v, int64_t mu) { return 0.3 * double(v) - 0.7 * double(mu); }

/// The distribution after so much of the drift.
KOKKOS_FUNCTION double known(double time, int64_t x, int64_t y, int64_t z, int64_t v, int64_t mu) {
  return double(1 + x + z) * exp(-0.1 * double(v + mu)) *
         cos(2 * angle * (double(y) - time * drift(v, mu)));
}

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const ostraka::Mesh mesh(MPI_COMM_WORLD, ranks % 2 == 0 ? "2,-1" : "1,-1");
  const ostraka::Shape shape{nx, ny, nz, nvpar, nmu};
  const ostraka::ShardedView<double*****, Kokkos::LayoutRight> by_point("by_point", mesh, shape,
                                                                        "S(0),S(1)");
  const ostraka::ShardedView<double*****, Kokkos::LayoutLeft> by_velocity("by_velocity", mesh,
                                                                          shape, "S(4),S(3)");
  const ostraka::Redistribution transpose(by_point, by_velocity);
  ostraka::fill(
      by_point, KOKKOS_LAMBDA(int64_t x, int64_t y, int64_t z, int64_t v, int64_t mu) {
        return known(0, x, y, z, v, mu);
      });

  transpose(by_point, by_velocity);
  const ostraka::ShardedView<Complex*****, Kokkos::LayoutLeft> modes =
      ostraka::rfftn(by_velocity, 1);  // Sends nothing.
  ostraka::for_each(
      modes, KOKKOS_LAMBDA(Complex & mode, int64_t, int64_t k, int64_t, int64_t v, int64_t mu) {
        mode *= Kokkos::exp(Complex(0, -angle * double(k) * drift(v, mu)));
      });
  ostraka::irfftn(modes, ny, 1, ostraka::into(by_velocity));
  transpose.adjoint()(by_velocity, by_point);
  const ostraka::ShardedView<double***, Kokkos::LayoutRight> density =
      ostraka::sum(by_point, {3, 4});  // Nor does this.

  const double error = std::sqrt(ostraka::transform_reduce(
      0.0, KOKKOS_LAMBDA(double a, double b) { return a + b; }, density,
      KOKKOS_LAMBDA(double value, int64_t x, int64_t y, int64_t z) {
        for (int k = 0; k < nvpar * nmu; ++k) value -= known(1, x, y, z, k / nmu, k % nmu);
        return value * value;
      }));
  if (mesh.rank() == 0)
    std::cout << "On mesh " << mesh << " the density's error is " << error << ".\n";
  return error < 1e-10 ? 0 : 1;
}
