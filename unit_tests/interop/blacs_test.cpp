#include <view/typed_helpers.hpp>

extern "C" {
int Csys2blacs_handle(MPI_Comm comm);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
void Cblacs_gridexit(int context);
}

namespace ostraka::test {

TEST_CASE("a BLACS grid in another order than the mesh is refused") {
  int context = Csys2blacs_handle(MPI_COMM_WORLD);
  Cblacs_gridinit(&context, "Col", 2, 2);
  const Mesh mesh(MPI_COMM_WORLD, "c=2,r=2");
  using ByColumns = HostMatrix<double, Kokkos::LayoutLeft>;
  const ByColumns right("a", mesh.along({"r", "c"}), {8, 8}, "BC(0,2),BC(1,2)");
  const ByColumns wrong("a", mesh, {8, 8}, "BC(0,2),BC(1,2)");
  const std::array<int, 9> descriptor = scalapack_descriptor(right, context);
  if (mesh.coordinate(0) != mesh.coordinate(1)) {
    CHECK_THAT(thrown<ShardingError>([&] { scalapack_descriptor(wrong, context); }),
               ContainsSubstring("BLACS grid"));
    CHECK_THROWS_AS(from_scalapack(right.data(), descriptor.data(), mesh), ShardingError);
  }
  Cblacs_gridexit(context);
}

}  // namespace ostraka::test
