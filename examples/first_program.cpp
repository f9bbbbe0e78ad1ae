// Cuts a matrix into blocks, moves it to rows and then to columns, checks every element, and
// multiplies it by its transpose. Run it on an even number of ranks.
#include <iostream>
#include <ostraka/ostraka.hpp>

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);  // starts MPI and Kokkos unless the caller already has
  ostraka::Mesh mesh(MPI_COMM_WORLD, "x=2,y=-1");

  ostraka::ShardedView<double**> a("a", mesh, {1000, 600}, "S(0),S(1)");
  const auto value = KOKKOS_LAMBDA(int64_t i, int64_t j) { return double(1000 * i + j); };
  ostraka::fill(a, value);  // i and j are global indices

  auto rows = ostraka::redistribute(a, "S(0),S(0)");
  auto columns = ostraka::redistribute(rows, "S(1),S(1)");
  const int64_t received = mesh.traffic().bytes_received;

  Kokkos::View<double**> whole = ostraka::redistribute(columns, "R,R").local();
  int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "compare", 1000,
      KOKKOS_LAMBDA(int i, int64_t& count) {
        for (int j = 0; j < 600; ++j) count += whole(i, j) != value(i, j);
      },
      wrong);

  // Each rank multiplies its own rows, and the sum over the ranks waits until someone needs it.
  ostraka::ShardedView<double**> gram = ostraka::einsum("ki,kj->ij", rows, rows);
  Kokkos::View<double**> product = ostraka::redistribute(gram, "R,R").local();
  int64_t wrong_sums = 0;
  Kokkos::parallel_reduce(
      "compare the first row", 600,
      KOKKOS_LAMBDA(int j, int64_t& count) {
        double sum = 0;
        for (int k = 0; k < 1000; ++k) sum += value(k, 0) * value(k, j);
        count += product(0, j) != sum;
      },
      wrong_sums);
  wrong += wrong_sums;

  if (mesh.rank() == 0) {
    std::cout << "blocks:  " << a.sharding() << "\nrows:    " << rows.sharding()
              << "\ncolumns: " << columns.sharding() << "\ngram:    " << gram.sharding()
              << "\nRank 0 received " << received << " bytes on the way. Of " << whole.size() + 600
              << " elements, " << wrong << " are wrong.\n";
  }
  return wrong == 0 ? 0 : 1;
}
