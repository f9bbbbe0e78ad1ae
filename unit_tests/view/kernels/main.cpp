#include <Kokkos_Core.hpp>

#include "support/session.hpp"

// The kernels need Kokkos but not MPI.
int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard;
  return ostraka::test::run_session(argc, argv);
}
