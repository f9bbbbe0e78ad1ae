// The program of docs/tutorial.md. Run it on an even number of ranks.
#include <iostream>
#include <ostraka/ostraka.hpp>

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  ostraka::Mesh mesh(MPI_COMM_WORLD, "x=2,y=-1");

  ostraka::ShardedView<double**> u("u", mesh, {5, 4}, "S(0),S(1)");
  const auto value = KOKKOS_LAMBDA(int64_t i, int64_t j) { return double(i * j); };
  ostraka::fill(u, value);
  ostraka::print(u);

  Kokkos::View<double**> piece = u.local();
  Kokkos::parallel_for(
      "double", piece.extent(0), KOKKOS_LAMBDA(int i) {
        for (size_t j = 0; j < piece.extent(1); ++j) piece(i, j) *= 2;
      });

  auto rows = ostraka::redistribute(u, "S(0),S(0)");
  ostraka::Redistribution to_rows(u, rows);
  to_rows(u, rows);  // as often as you like

  auto centred = rows - ostraka::mean(rows, 0);
  auto scatter = ostraka::einsum("ki,kj->ij", centred, centred);
  const double largest = ostraka::max(scatter).item<double>();
  if (mesh.rank() == 0) std::cout << scatter.sharding() << ", at most " << largest << '\n';

  ostraka::HaloView<double**> padded("padded", mesh, {5, 4}, "S(0),S(1)", {.periodic = {true}});
  ostraka::redistribute(rows, padded.interior());
  const ostraka::HaloExchange exchange(padded);
  exchange(padded);

  ostraka::save_checkpoint("saved", {{"u", u}, {"scatter", scatter}});
  ostraka::Mesh line(MPI_COMM_WORLD, "all=-1");
  auto again = ostraka::Checkpoint("saved", line).load("u", "S(1)");

  // u is 2 i j. The ghost cell before the first, across both ends, is its last element.
  const auto cells = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), padded.local());
  ostraka::ShardedView<double**> loaded("loaded", mesh, {5, 4}, u.sharding());
  ostraka::redistribute(again, loaded);
  const bool right = ostraka::allclose(loaded, u) && std::abs(largest - 360) < 1e-9 &&
                     (mesh.rank() != 0 || cells(0, 0) == 2 * 4 * 3);
  return right ? 0 : 1;
}
