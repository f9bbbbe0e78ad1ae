// All-reduces that are large enough for their two rounds to be fused within a node.
#include <ostraka/ostraka.hpp>

#include "typed_helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

constexpr std::int64_t fused_rows = 1031, fused_columns = 1021;

/// Rank r's term is r + 1 times the numbering.
template <class Layout>
AnyShardedView large_terms(const Mesh& mesh, const char* placements, bool wrapped) {
  const Shape shape{fused_rows, fused_columns};
  using Local = Kokkos::View<double**, Layout, Kokkos::HostSpace>;
  const HostMatrix<double, Layout> made("", mesh, shape, placements);
  const Local own("own", made.local().extent(0), made.local().extent(1));
  return numbered(wrapped ? HostMatrix<double, Layout>(wrap(own, mesh, placements, shape)) : made,
                  mesh.rank() + 1);
}

}  // namespace

TEST_CASE("a large all-reduce is right in any memory, whether or not each rank fuses it") {
  const WithSettings with(
      {.shared_memory = SharedMemory::cached, .ranks_per_node = GENERATE(4, 3)});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const bool wrapped = GENERATE(false, true);
  const int ranks_in_other_order = wrapped ? GENERATE(0, 1, 4) : 0;
  const bool left = mesh.rank() < ranks_in_other_order;
  const auto make = left ? large_terms<Kokkos::LayoutLeft> : large_terms<Kokkos::LayoutRight>;
  const AnyShardedView u = make(mesh, "P", wrapped), v = make(mesh, "R", wrapped);

  redistribute(u, v);
  CHECK(is_numbered(v, 10));

  const AnyShardedView w = make(mesh, "R", wrapped);
  const Redistribution move(u, w);
  mesh.rank() == 2 ? move.start(u, w).wait() : move(u, w);
  CHECK(is_numbered(w, 10));
}

TEST_CASE("so is one of several fields, an average, and one along an axis of a cyclic tensor") {
  const WithSettings with({.shared_memory = SharedMemory::cached});
  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  const auto [from, to] = GENERATE(table<const char*, const char*>(
      {{"P(avg),P(avg)", "R,R"}, {"BC(0,7),P(avg)", "BC(0,7),R"}, {"P(avg),S(1)", "R,S(1)"}}));
  INFO(from);
  const Shape shape{fused_rows, fused_columns + 2};
  const auto u = numbered_matrix(mesh, shape, from, 3), v = numbered_matrix(mesh, shape, from, 5);
  const HostMatrix<double> a("a", mesh, shape, to), b("b", mesh, shape, to);
  Redistribution(u, a)({u, v}, {a, b});
  CHECK(is_numbered(a, 3));
  CHECK(is_numbered(b, 5));
}

TEST_CASE("a plan that times both ways, with streamed rings, is right in every call") {
  const WithSettings with({.shared_memory = SharedMemory::streamed});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto u = numbered_matrix(mesh, {fused_rows, fused_columns}, "P");
  const HostMatrix<double> v("v", mesh, {fused_rows, fused_columns}, "R");
  const Redistribution move(u, v);
  for (int call = 1; call <= 12; ++call) {
    move(numbered(u, call), v);
    CHECK(is_numbered(v, 4 * call));
  }
}
