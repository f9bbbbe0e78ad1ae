#include <ostraka/ostraka.hpp>

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);  // starts MPI and Kokkos unless the caller already has
  ostraka::Mesh mesh(MPI_COMM_WORLD, "x=2,y=-1");

  ostraka::ShardedView<double**> a("a", mesh, {1000, 3}, "S(0),S(1)");  // in blocks
  const auto value = KOKKOS_LAMBDA(int64_t i, int64_t j) { return double(i % 2 + j); };
  ostraka::fill(a, value);  // i and j are global indices

  auto rows = ostraka::redistribute(a, "S(0),S(0)");
  auto gram = ostraka::einsum("ki,kj->ij", rows, rows);  // P(sum),P(sum): still to be summed
  ostraka::print(gram);
}
