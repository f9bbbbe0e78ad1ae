// Waits that can never end, and what is said of those that are only long.
#include <ostraka/ostraka.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

namespace ostraka::test {
namespace {

using Stage = ShardedView<double*, Kokkos::HostSpace>;

/// Too long for a ring, or for MPI to buffer.
Stage long_vector(const Mesh& mesh, int rank) {
  return {"u", mesh.slice("x", rank % mesh.size()), {1 << 20}, PlacementSpec()};
}

}  // namespace

TEST_CASE("ranks that each send before they receive are told of their cycle") {
  const WithSettings settings(
      {.shared_memory = GENERATE(SharedMemory::off, SharedMemory::automatic),
       .probe_seconds = 0.05});
  const Mesh mesh(MPI_COMM_WORLD, "x=4");
  const int me = world_rank();
  CHECK_THAT(
      thrown<CommError>([&] { redistribute(long_vector(mesh, me), long_vector(mesh, me + 1)); }),
      ContainsSubstring("in a cycle"));
}

TEST_CASE("a cycle through two communicators is found") {
  const WithSettings settings({.probe_seconds = 0.05});
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank(), &reversed);
  const std::array meshes{Mesh(MPI_COMM_WORLD, "4"), Mesh(reversed, "4")};
  const auto add_up = [&](int which) { sum(Stage("u", meshes[which], {4}, "S(0)")).item(); };
  const std::string errors = thrown<CommError>([&] { add_up(world_rank() % 2); }) +
                             thrown<CommError>([&] { add_up(1 - world_rank() % 2); });
  CHECK_THAT(errors, ContainsSubstring("in a cycle"));
  const std::array afresh{Mesh(MPI_COMM_WORLD, "4"), Mesh(reversed, "4")};
  MPI_Comm_free(&reversed);
}

TEST_CASE("a ring may start its sends before its receives, but exchanges need workspace") {
  const bool both_ways = GENERATE(false, true);
  const WithSettings settings(
      {.workspace_bytes = 1 << 20, .shared_memory = SharedMemory::off, .probe_seconds = 0.05});
  const Mesh mesh(MPI_COMM_WORLD, "x=4");
  std::vector<Mesh> pairs;
  for (int rank = 0; rank < 4; ++rank)
    pairs.push_back({MPI_COMM_WORLD, "2", {rank, (rank + 1) % 4}});
  const auto strided = [&](int pair, int end) {
    const Stage whole = both_ways ? Stage("u", pairs[pair % 4], {1 << 20}, end == 0 ? "S(0)" : "R")
                                  : long_vector(mesh, pair + end);
    return slice(whole, 0, 0, 1 << 20, 2);
  };
  const std::string error = thrown<CommError>([&] {
    std::vector<Request> requests;
    for (const int pair : {world_rank(), world_rank() + 3}) {
      for (int k = 0; k < 8; ++k) {
        const AnyShardedView source = strided(pair, 0), target = strided(pair, 1);
        requests.push_back(Redistribution(source, target).start(source, target));
      }
    }
    for (Request& request : requests) request.wait();
  });
  CHECK_THAT(error, ContainsSubstring(both_ways ? "OSTRAKA_WORKSPACE" : "nothing was thrown"));
}

TEST_CASE("a stall names a blocking MPI call between start and wait") {
  const WithSettings settings({.shared_memory = SharedMemory::cached, .warn_seconds = 0.2});
  const Mesh mesh(MPI_COMM_WORLD, "x=4");
  // A result is not lent, so its sender has to pass it on chunk by chunk.
  const AnyShardedView source = slice(long_vector(mesh, 0) + 1.0, 0, 0, 1 << 20, 2);
  const AnyShardedView target = slice(long_vector(mesh, 1), 0, 0, 1 << 20, 2);
  Request request = Redistribution(source, target).start(source, target);
  MPI_Barrier(MPI_COMM_WORLD);
  std::string logged;
  const LogSink earlier = set_log_sink([&](LogLevel, std::string_view text) {
    if (logged.empty() && world_rank() == 1) MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    logged = text;
  });
  if (world_rank() == 0) MPI_Recv(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  request.wait();
  set_log_sink(earlier);
  if (world_rank() != 1) return;
  CHECK_THAT(logged, ContainsSubstring("redistribute from 'add'") && ContainsSubstring("rank 0") &&
                         ContainsSubstring("blocking MPI call between start and wait"));
}

}  // namespace ostraka::test
