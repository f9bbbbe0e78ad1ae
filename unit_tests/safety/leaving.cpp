// With default settings, one rank leaves early. The status is 0 if the others are told.
#include <sys/resource.h>

#include <fstream>
#include <iostream>
#include <ostraka/ostraka.hpp>

#ifdef OSTRAKA_HAS_NCCL_DOUBLE
#include "with_nccl_double.hpp"
#endif

using namespace ostraka;

namespace {

template <class Call>
bool throws(const std::string& expected, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    std::cout << error.what() << '\n';
    return std::string(error.what()).find(expected) != std::string::npos;
  }
  return false;
}

/// Rank 1 cannot allocate in step 1, and goes on to step 2, whose call looks the same.
bool steps_never_mix(const Mesh& mesh) {
  const ShardedView<double**, Kokkos::HostSpace> u("u", mesh, {2048, 2048}, "S(0)");
  replicate(u);
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  rlimit tight = usual;
  std::ifstream("/proc/self/statm") >> tight.rlim_cur;
  tight.rlim_cur = tight.rlim_cur * sysconf(_SC_PAGESIZE) + (8 << 20);
  if (mesh.rank() == 1) setrlimit(RLIMIT_AS, &tight);
  const bool first =
      throws(mesh.rank() == 1 ? "cannot allocate" : "rank 1 met an error", [&] { replicate(u); });
  setrlimit(RLIMIT_AS, &usual);
  return first && throws("", [&] { replicate(u); });
}

bool run(const std::string& slip, const Mesh& mesh) {
  const ShardedView<double*> u("u", mesh, {9}, "S(0)");
  if (slip == "short_of_memory") return steps_never_mix(mesh);
  if (slip == "over_nccl") sum(u).item();
  if (slip == "unreceived" && mesh.rank() != 0) gather(u);
  if (slip == "unreceived" || mesh.rank() == 1) return true;
  if (slip == "before_mesh") return throws("finalizing", [] { Mesh(MPI_COMM_WORLD, "y=-1"); });
  return throws("rank 1 is finalizing", [&] { sum(u).item(); });
}

}  // namespace

int main(int argc, char** argv) {
  const std::string slip = argv[1];
  std::string warnings;
  set_log_sink([&](LogLevel, std::string_view text) { warnings += text; });
  int rank = 0;
  {
    const ScopeGuard guard(argc, argv);
#ifdef OSTRAKA_HAS_NCCL_DOUBLE
    std::optional<test::WithNcclDouble> nccl;
    if (slip == "over_nccl") nccl.emplace();
#endif
    const Mesh mesh(MPI_COMM_WORLD, "x=-1");
    rank = mesh.rank();
    if (!run(slip, mesh)) return 1;
  }
  const bool warned = warnings.find("never made a call") != std::string::npos;
  return slip == "unreceived" && warned != (rank == 0) ? 1 : 0;
}
