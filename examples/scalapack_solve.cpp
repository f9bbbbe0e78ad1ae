// Assembles a dense system in slabs of rows, as a boundary element code would, solves it with
// ScaLAPACK in its block-cyclic form, and compares the result with the known solution.
#include <array>
#include <cmath>
#include <iostream>
#include <ostraka/ostraka.hpp>
#include <vector>

extern "C" {
int Csys2blacs_handle(MPI_Comm comm);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
void Cblacs_gridexit(int context);
void descinit_(int* descriptor, const int* m, const int* n, const int* mb, const int* nb,
               const int* rsrc, const int* csrc, const int* context, const int* lld, int* info);
void pdgesv_(const int* n, const int* sides, double* a, const int* ia, const int* ja,
             const int* a_descriptor, int* pivots, double* b, const int* ib, const int* jb,
             const int* b_descriptor, int* info);
}

namespace {

using Slabs = ostraka::ShardedView<double**, Kokkos::LayoutRight, Kokkos::HostSpace>;
using Columns = ostraka::ShardedView<double**, Kokkos::LayoutLeft, Kokkos::HostSpace>;

constexpr int n = 301, sides = 2, block = 32, one = 1, zero = 0;

/// Not symmetric, and its large entries are off the diagonal, so the solver has to pivot.
KOKKOS_FUNCTION double entry(int64_t i, int64_t j) {
  return ((i + 7) % n == j ? 20 : 0) + 1 / (1 + fabs(double(i - 2 * j)));
}

KOKKOS_FUNCTION double solution(int64_t i, int64_t side) {
  return cos(0.1 * double(i * (side + 1)));
}

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  const ostraka::Mesh line(MPI_COMM_WORLD, "-1");
  const Slabs a_slabs("a", line, {n, n}, "S(0)"), b_slabs("b", line, {n, sides}, "S(0)");
  ostraka::fill(
      a_slabs, KOKKOS_LAMBDA(int64_t i, int64_t j) { return entry(i, j); });
  ostraka::fill(
      b_slabs, KOKKOS_LAMBDA(int64_t i, int64_t side) {
        double sum = 0;
        for (int j = 0; j < n; ++j) sum += entry(i, j) * solution(j, side);
        return sum;
      });

  // A mesh is row-major, so it matches a BLACS grid in "Row" order.
  std::array<int, 2> sizes{};
  MPI_Dims_create(line.size(), 2, sizes.data());
  const ostraka::Mesh grid(MPI_COMM_WORLD, sizes);
  int context = Csys2blacs_handle(MPI_COMM_WORLD);
  Cblacs_gridinit(&context, "Row", grid.size(0), grid.size(1));

  // The matrix is Ostraka's, and ScaLAPACK gets a descriptor of it.
  const Columns a("a", grid, {n, n}, "BC(0,32),BC(1,32)");
  ostraka::redistribute(a_slabs, a);
  const std::array<int, 9> a_descriptor = ostraka::scalapack_descriptor(a, context);

  // The right-hand sides are ScaLAPACK's, and Ostraka gets a View of them.
  const int leading = int(a.local_extent(0)) + 3;
  std::vector<double> b_memory(std::size_t(leading) * sides);
  std::array<int, 9> b_descriptor{};
  int info = 0;
  descinit_(b_descriptor.data(), &n, &sides, &block, &block, &zero, &zero, &context, &leading,
            &info);
  const auto b = ostraka::from_scalapack(b_memory.data(), b_descriptor.data(), grid);
  ostraka::redistribute(b_slabs, b);

  std::vector<int> pivots(leading + block);
  pdgesv_(&n, &sides, a.data(), &one, &one, a_descriptor.data(), pivots.data(), b.data(), &one,
          &one, b_descriptor.data(), &info);
  Cblacs_gridexit(context);

  const auto x = ostraka::replicate(b).local();
  double squares = 0;
  for (int i = 0; i < n; ++i) {
    for (int side = 0; side < sides; ++side) squares += std::pow(x(i, side) - solution(i, side), 2);
  }
  const double error = std::sqrt(squares / (n * sides));
  if (line.rank() == 0) {
    std::cout << "pdgesv on grid " << grid << " returned " << info
              << "; the root mean square error is " << error << ".\n";
  }
  return info == 0 && error < 1e-12 ? 0 : 1;
}
