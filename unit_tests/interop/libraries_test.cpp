// ScaLAPACK itself checks the descriptors in examples/scalapack_solve.cpp.
#include <view/typed_helpers.hpp>

using namespace ostraka;
using namespace ostraka::test;

namespace {

using Descriptor = std::array<int, 9>;
using Columns = HostMatrix<double, Kokkos::LayoutLeft>;

/// ScaLAPACK's INDXL2G, counting from 0.
int global_index(int local, int block, int coordinate, int first, int ranks) {
  return (local / block * ranks + (coordinate - first + ranks) % ranks) * block + local % block;
}

}  // namespace

TEST_CASE("a descriptor's memory is a sharded View, and gives the descriptor back") {
  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  const Descriptor descriptor{1, 7, 11, 9, 3, 2, 1, 0, 10};
  std::vector<double> memory(60, -1);
  const auto a = from_scalapack(memory.data(), descriptor.data(), mesh);
  redistribute(numbered_matrix(mesh, {11, 9}, "S(0),S(0)"), a);

  std::vector<double> expected(60, -1);
  for (int i = 0; i < 10; ++i) {
    for (int j = 0; j < 6; ++j) {
      const int row = global_index(i, 3, mesh.coordinate(0), 1, 2);
      const int column = global_index(j, 2, mesh.coordinate(1), 0, 2);
      if (row < 11 && column < 9) expected[i + 10 * j] = row * 9 + column;
    }
  }
  CHECK(memory == expected);
  CHECK(scalapack_descriptor(a, 7) == descriptor);
}

TEST_CASE("slabs, empty pieces and ranks outside the grid have descriptors") {
  const Mesh line(MPI_COMM_WORLD, "4");
  const int rows = std::array{2, 2, 1, 1}[line.rank()];
  CHECK(scalapack_descriptor(Columns("a", line, {5, 9}, "S(0)"), 3) ==
        Descriptor{1, 3, 5, 9, 2, 2, 0, 0, rows});
  CHECK(scalapack_descriptor(Columns("a", line, {5, 9}, "BC(1,4,first=3)"), 3) ==
        Descriptor{1, 3, 5, 9, 4, 4, 0, 3, 5});
  const Mesh one(MPI_COMM_WORLD, "1,1", {2});
  const Descriptor alone = scalapack_descriptor(Columns("a", one, {5, 9}, "R,R"), 3);
  CHECK(alone ==
        Descriptor{1, one.contains_me() ? 3 : -1, 5, 9, 64, 64, 0, 0, one.contains_me() ? 5 : 1});
  std::vector<double> memory(45);
  CHECK(from_scalapack(memory.data(), alone.data(), one).local().size() ==
        (one.contains_me() ? 45 : 0));
}

TEST_CASE("what ScaLAPACK cannot describe is refused") {
  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  const auto refusal = [](const AnyShardedView& a) {
    return thrown<ShardingError>([&] { scalapack_descriptor(a, 0); });
  };
  CHECK_THAT(refusal(numbered_matrix(mesh, {8, 8}, "S(0),S(1)")), ContainsSubstring("LayoutLeft"));
  CHECK_THAT(refusal(Columns("a", mesh, {8, 8}, "S(1),S(0)")), ContainsSubstring("BC(0,block)"));
  CHECK_THAT(refusal(Columns("a", mesh, {8, 8}, "S(0),R")), ContainsSubstring("axis 1 is R"));
  CHECK_THAT(refusal(Columns("a", mesh, {1LL << 31, 0}, "S(0),S(1)")), ContainsSubstring("32-bit"));

  std::vector<double> memory(16);
  for (const auto& [entry, value] : {std::pair{0, 501}, {2, -1}, {4, 0}, {6, 2}, {8, 3}}) {
    Descriptor bad{1, 0, 8, 8, 2, 2, 0, 0, 4};
    bad[entry] = value;
    CHECK_THAT(thrown<ShardingError>([&] { from_scalapack(memory.data(), bad.data(), mesh); }),
               ContainsSubstring("from_scalapack of descriptor"));
  }
}

TEST_CASE("a Cartesian communicator gives a mesh with its coordinates") {
  const std::array sizes{2, 1, 2}, periods{1, 0, 0};
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 3, sizes.data(), periods.data(), 1, &grid);
  const Mesh mesh = cartesian_mesh(grid, {"x", "y", "z"});

  int rank = 0;
  std::array<int, 3> coordinates{};
  MPI_Comm_rank(grid, &rank);
  MPI_Cart_coords(grid, rank, 3, coordinates.data());
  CHECK(mesh.shape() == MeshShape("x=2,y=1,z=2"));
  CHECK(coordinates == std::array{mesh.coordinate("x"), 0, mesh.coordinate("z")});
  CHECK(cartesian_mesh(grid).shape() == MeshShape("2,1,2"));
  CHECK_THAT(thrown<ShardingError>([&] { cartesian_mesh(grid, {"x"}); }),
             ContainsSubstring("3 dimensions"));
  CHECK_THAT(thrown<CommError>([] { cartesian_mesh(MPI_COMM_WORLD); }),
             ContainsSubstring("not Cartesian"));
  MPI_Comm_free(&grid);
}
