#include <sys/resource.h>

#include "typed_helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;

TEST_CASE("a call that is wrong for everyone throws before anything is sent or written") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto u = numbered_matrix(mesh, {8, 6}, "S(0)");
  const auto v = numbered(HostMatrix<double>("v", mesh, {6, 8}, "S(1)"), 2);
  CHECK_THAT(thrown<ShardingError>([&] { redistribute(u, v); }), ContainsSubstring("'numbered'") &&
                                                                     ContainsSubstring("(8, 6)") &&
                                                                     ContainsSubstring("(6, 8)"));
  CHECK_THAT(thrown<ParseError>([&] { redistribute(u, "Q(1)"); }), ContainsSubstring("'numbered'"));
  CHECK_THROWS_AS(redistribute(u, "S(2)"), ShardingError);
  CHECK_THROWS_AS(redistribute(u, "S(0),R"), ShardingError);
  CHECK_THROWS_AS(HostMatrix<double>("huge", mesh, {1LL << 31, 1LL << 31}, "R"), ShardingError);
  CHECK(is_numbered(v, 2));
  CHECK(mesh.traffic() == Traffic{});

  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank(), &reversed);
  const Mesh elsewhere(reversed, "4");
  MPI_Comm_free(&reversed);
  CHECK_THAT(thrown<ShardingError>([&] { redistribute(u, elsewhere, "R"); }),
             ContainsSubstring("different communicators"));
  CHECK(is_numbered(redistribute(u, "S(1)")));
}

TEST_CASE("checking names the rank that differs, on every rank") {
  const WithSettings settings({.check = true});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const bool odd = world_rank() == 2;
  const auto u = numbered_matrix(mesh, {8, 8}, "S(0)");
  const auto names_rank_2 = ContainsSubstring("rank 2");
  CHECK_THAT(thrown<ShardingError>([&] { redistribute(u, odd ? "R" : "S(1)"); }), names_rank_2);
  CHECK_THAT(thrown<ParseError>([&] { redistribute(u, odd ? "S(1" : "S(1)"); }), names_rank_2);
  CHECK_THAT(thrown<ShardingError>([&] { gather(u, odd ? 1 : 0); }), names_rank_2);
  CHECK_THAT(thrown<ShardingError>([&] { odd ? check_replicas(u) : void(replicate(u)); }),
             names_rank_2);

  const HostMatrix<double> v("v", mesh, {8, 8}, "S(1)");
  const Redistribution move(u, v);
  CHECK_THAT(thrown<ShardingError>([&] { move(odd ? v : u, v); }), names_rank_2);
  CHECK(mesh.traffic() == Traffic{});
  move(u, v);
  CHECK(is_numbered(v));
}

TEST_CASE("a rank that never calls times the others out, and the mesh refuses further use") {
  const auto path = GENERATE(SharedMemory::off, SharedMemory::automatic);
  const WithSettings settings({.shared_memory = path});
  const Mesh pair(MPI_COMM_WORLD, "2", {0, 1});
  const auto u = numbered_matrix(pair, {1200, 1200}, "S(0)");  // More than a ring holds.
  // Only rank 0 is impatient, and only once all the set-up is over.
  const WithSettings impatient(
      {.shared_memory = path, .timeout_seconds = world_rank() == 0 ? 1.0 : 600});
  MPI_Barrier(MPI_COMM_WORLD);
  const Mesh again(MPI_COMM_WORLD, "4");
  if (world_rank() == 0) {
    CHECK_THAT(thrown<CommError>([&] { replicate(u); }),
               ContainsSubstring("'numbered'") && ContainsSubstring("for rank 1"));
    CHECK_THAT(thrown<CommError>([&] { redistribute(u, "R"); }), ContainsSubstring("no longer"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 1) {
    // Rank 0's half of this move is still posted, but its memory may have changed since.
    CHECK_THAT(thrown<CommError>([&] { replicate(u); }), ContainsSubstring("rank 0 gave up"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
  configure({});
  const Mesh fresh(MPI_COMM_WORLD, "4");
  CHECK(is_numbered(redistribute(numbered_matrix(fresh, {400, 400}, "S(0)"), "S(1)")));
}

TEST_CASE("unchecked calls that differ fail instead of giving wrong numbers") {
  const WithSettings settings(
      {.shared_memory = GENERATE(SharedMemory::off, SharedMemory::automatic)});
  const Mesh pair(MPI_COMM_WORLD, "2", {0, 1});
  const auto u = numbered_matrix(pair, {8, 8}, "S(0)");
  // The first exchanges messages of another size than S(1) does, the second of the same size.
  const char* other = GENERATE("R", "BC(1,1)");
  if (pair.contains_me()) {
    CHECK_THAT(thrown<CommError>([&] { redistribute(u, world_rank() == 0 ? "S(1)" : other); }),
               ContainsSubstring("OSTRAKA_CHECK"));
  }
}

TEST_CASE("a rank that is short of shared memory does without it") {
  const bool has_rings = GENERATE(true, false);
  const WithSettings settings({.ring_bytes = has_rings ? 1 << 20 : 30 << 20});
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{1 << 20, before.rlim_max};
  if (world_rank() == 1) setrlimit(RLIMIT_FSIZE, &tight);
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HostMatrix<double> u("u", mesh, {800, 800}, "S(0)", NodeShared{});
  setrlimit(RLIMIT_FSIZE, &before);

  const HostMatrix<double> v("v", mesh, {800, 800}, "S(1)");
  const Redistribution move(numbered(u), v);
  move(u, v);
  CHECK(is_numbered(v));
  CHECK((move.explain().find("shared memory") != std::string::npos) == has_rings);
}
