// Which calls pair up, and what an error leaves behind.
#include <ostraka/ostraka.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

namespace ostraka::test {
namespace {

ShardedView<double*> constant(const std::string& label, const Mesh& mesh, double value) {
  const ShardedView<double*> u(label, mesh, {8}, "S(0)");
  fill(u, value);
  return u;
}

}  // namespace

TEST_CASE("tensors of one form that ranks take in different orders do not pair up") {
  const bool check = GENERATE(false, true);
  const bool by_history = GENERATE(false, true);
  const WithSettings settings(
      {.shared_memory = GENERATE(SharedMemory::off, SharedMemory::automatic), .check = check});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto p = constant("pressure", mesh, 1);
  const std::array<AnyShardedView, 2> pair{by_history ? exp(p) : p,
                                           by_history ? sqrt(p) : constant("density", mesh, 2)};
  const AnyShardedView& mine = pair[world_rank() == 2 ? 1 : 0];
  CHECK_THAT(thrown<Error>([&] { replicate(mine); }), ContainsSubstring("other tensors"));
}

TEST_CASE("digits, numbers, writes and the far side of a move between meshes do not count") {
  const WithSettings settings({.check = false});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto u = constant("piece " + std::to_string(world_rank()), mesh, 1);
  CHECK(sum(world_rank() == 0 ? u * 0 : u * (world_rank() + 0.5)).item() == 2 * 7.5);
  if (world_rank() == 1) add(u, u, into(u));
  CHECK(sum(u).item() == 10);

  const Mesh first(MPI_COMM_WORLD, "2", {0, 1});
  const Mesh second(MPI_COMM_WORLD, "3", {1, 2, 3});
  const auto made = constant(first.contains_me() ? "activation" : "stand-in", first, 3);
  const AnyShardedView arrived =
      redistribute(first.contains_me() ? made + 1 : made, second, "S(0)");
  CHECK(sum(arrived).item() == (second.contains_me() ? 32 : 0));
}

TEST_CASE("an error that all members meet leaves their mesh usable, and every other") {
  const Mesh mesh(MPI_COMM_WORLD, "dp=2,tp=2");
  const ShardedView<double*> u("u", mesh, {8}, "S(0),S(0)");
  fill(u, 1);
  CHECK_THROWS_AS(redistribute(u, "S(1),R"), ShardingError);
  const AnyShardedView huge = expand(unsqueeze(u, 1), {8, std::int64_t{1} << 50});
  CHECK_THAT(thrown<Error>([&] { huge + 1; }), ContainsSubstring("cannot allocate"));
  if (mesh.coordinate("dp") == 1) {
    CHECK_THROWS_AS(constant("v", mesh.along("tp"), 1).item(), ShardingError);
  }
  CHECK(sum(u).item() == 8);
  const Mesh again(MPI_COMM_WORLD, "4");
  CHECK(sum(u).item() == 8);
}

TEST_CASE("an error on one rank is everyone's, even if that rank goes on or blocks in MPI") {
  const bool blocks = GENERATE(false, true);
  const WithSettings settings(
      {.shared_memory = GENERATE(SharedMemory::off, SharedMemory::automatic)});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto u = constant("u", mesh, 1);
  const std::string first =
      thrown<Error>([&] { redistribute(u, world_rank() == 3 ? "S(5)" : "R"); });
  if (blocks) {
    CHECK_THAT(first, ContainsSubstring("S(5)"));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  CHECK(first != "nothing was thrown");
  CHECK_THROWS_AS(redistribute(u, "R"), CommError);
}

TEST_CASE("a new mesh puts ranks in step after an error that cost the others nothing") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto u = constant("u", mesh, 1);
  if (world_rank() == 1) CHECK_THROWS_AS(sum(u, 3), ShardingError);
  const Mesh again(MPI_COMM_WORLD, "4");
  CHECK(sum(constant("v", again, 1)).item() == 8);
}

}  // namespace ostraka::test
