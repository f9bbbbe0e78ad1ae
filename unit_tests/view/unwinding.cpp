// Rank 0 throws past its ScopeGuard while rank 1 waits for it. The job must end, with the message.
#include <iostream>
#include <ostraka/ostraka.hpp>

int main(int argc, char** argv) {
  try {
    const ostraka::ScopeGuard guard(argc, argv);
    const ostraka::Mesh mesh(MPI_COMM_WORLD, "2");
    const ostraka::ShardedView<double**> u("u", mesh, {2000, 2000}, "S(0)");
    const ostraka::ShardedView<double**> v("v", mesh, {2000, 2000}, "S(1)");
    if (mesh.rank() == 1) MPI_Barrier(MPI_COMM_WORLD);
    const ostraka::Request open = ostraka::Redistribution(u, v).start(u, v);
    throw std::runtime_error("the user's own error");
  } catch (const std::exception& error) {
    std::cout << "caught " << error.what() << std::endl;
    return 3;
  }
}
