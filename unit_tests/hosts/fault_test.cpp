// Rank 3 of 4 fails. Afterwards MPI is of no use, so the ranks report through the hosts' /run.
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iostream>

#include "numbered_bytes.hpp"

namespace ostraka::test {
namespace {

constexpr int faulty_rank = 3;
constexpr int timeout = 3;

/// The last rank to get here tells on_hosts.sh, which ends the job.
[[noreturn]] void pass(int rank, int survivors) {
  std::filesystem::create_directories("/run/survivors/" + std::to_string(rank));
  if (std::distance(std::filesystem::directory_iterator("/run/survivors"), {}) == survivors) {
    std::filesystem::create_directory("/run/passed");
  }
  while (true) pause();
}

enum class Fault { absent, killed, unplugged };

/// The others start their move only after the fault, so that it cannot have finished before.
[[noreturn]] void run_with(Fault fault) {
  // The files and the network card that are touched here must be those of on_hosts.sh.
  REQUIRE(std::getenv("OSTRAKA_TEST_HOSTS") != nullptr);
  const Mesh mesh(MPI_COMM_WORLD, "4");
  // Each message is more than rings and sockets hold.
  const Bytes source = numbered_bytes(mesh, {16'000, 4000}, "S(0)");
  const Bytes target = redistribute(source, "R");
  const Redistribution move(source, target);
  MPI_Barrier(MPI_COMM_WORLD);
  configure({.timeout_seconds = timeout});
  const Mesh impatient(MPI_COMM_WORLD, "4");
  MPI_Barrier(MPI_COMM_WORLD);

  const int survivors = fault == Fault::killed ? 3 : 4;
  if (mesh.rank() == faulty_rank) {
    Request open;
    if (fault != Fault::absent) open = move.start(source, target);
    if (fault == Fault::unplugged) REQUIRE(std::system("ip link set eth0 down") == 0);
    std::filesystem::create_directory("/run/fault");
    if (fault == Fault::killed) std::raise(SIGKILL);
    if (fault == Fault::unplugged) CHECK_THROWS_AS(open.wait(), CommError);
    pass(faulty_rank, survivors);
  }
  while (!std::filesystem::exists("/run/fault")) usleep(10'000);
  const double start = MPI_Wtime();
  const std::string error = thrown<CommError>([&] { move(source, target); });
  const double seconds = MPI_Wtime() - start;
  std::cout << "rank " << mesh.rank() << ", after " << seconds << " s: " << error << std::endl;
  CHECK_THAT(error, ContainsSubstring("redistribute from 'bytes'") &&
                        ContainsSubstring("OSTRAKA_TIMEOUT"));
  CHECK(seconds < 2 * timeout);  // It runs from the last byte that came.
  CHECK_THAT(thrown<CommError>([&] { redistribute(source, "S(1)"); }),
             ContainsSubstring("no longer"));
  pass(mesh.rank(), survivors);
}

}  // namespace

TEST_CASE("a rank that never calls gives the others an error", "[.absent]") {
  run_with(Fault::absent);
}

TEST_CASE("a rank that dies in a move gives the others an error", "[.killed]") {
  run_with(Fault::killed);
}

TEST_CASE("a host that loses its network in a move gives all an error", "[.unplugged]") {
  run_with(Fault::unplugged);
}

}  // namespace ostraka::test
