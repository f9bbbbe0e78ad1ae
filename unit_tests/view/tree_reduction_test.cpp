// What reductions promise about their bits, whichever plan the cost model picks.
#include <chrono>
#include <cmath>
#include <support/random_sharding.hpp>
#include <support/test.hpp>
#include <thread>

#include "paths.hpp"
#include "test_tensor.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

/// Between dear messages, which give deep trees, and dear bytes, which split the pieces.
RedistributionOptions random_plan(RandomShardings& random) {
  CostModel model;
  model.message_overhead = std::pow(10.0, -random.between(3, 9));
  model.bandwidth_between_nodes = std::pow(10.0, random.between(5, 10));
  return {random.one_in(2) ? Strategy::staged : Strategy::automatic, model};
}

}  // namespace

TEST_CASE("two runs of a reduction give the same bits, and all copies agree", "[property]") {
  int seed = test_seed();
  for (const auto& [path, settings] : paths()) {
    const WithSettings with(settings);
    RandomShardings shared(++seed);
    RandomShardings own(seed * 64 + world_rank());
    for (int round = 0; round < test_rounds(4); ++round) {
      const Mesh mesh(MPI_COMM_WORLD, shared.mesh(world_size(), 2),
                      shared.rank_list(world_size(), world_size()));
      const Indices shape = shared.shape(2, shared.one_in(2) ? 5 : 70);
      std::vector<Placement> terms(mesh.shape().axes(), Partial());
      if (terms.size() > 1 && shared.one_in(2)) terms[shared.between(0, 1)] = Replicate{};
      const Sharding from(mesh.shape(), shape, terms), to(mesh.shape(), shape, "R");
      INFO(path << ": " << from << " on " << to_string(mesh));
      const auto pieces = pieces_of(from, [](std::int64_t element, int term) {
        return std::pow(-1.7, static_cast<double>((element + std::int64_t{5} * term) % 9)) / 3;
      });
      const TestTensor source(mesh, from, {}), first(mesh, to, {}), second(mesh, to, {});
      source.write(pieces[mesh.rank()]);
      const RedistributionOptions plan = random_plan(shared);
      for (const TestTensor* target : {&first, &second}) {
        std::this_thread::sleep_for(std::chrono::microseconds(own.between(0, 500)));
        redistribute(source.view(), target->view(), plan);
      }
      REQUIRE(count_wrong(first, reference_value(from, pieces), 1e-12) == 0);
      REQUIRE_NOTHROW(check_replicas(first.view()));
      REQUIRE(sum_over_world(first.read() == second.read() ? 0 : 1) == 0);
    }
  }
}

TEST_CASE("a tree rounds a sum of 16-bit floats once, and divides an average once", "[property]") {
  const WithSettings with({.ranks_per_node = GENERATE(1, 2, 4)});
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const bool averages = GENERATE(false, true);
  using Halves = ShardedView<float16*, Kokkos::HostSpace>;
  const Halves source("terms", mesh, {37}, averages ? "P(avg)" : "P");
  // Added to 2048 in float16, a 1 is lost.
  const auto term = [](std::int64_t i, int rank) {
    return rank == i % world_size() ? 2048.F : 1.F;
  };
  for (int i = 0; i < 37; ++i) source.local()(i) = float16(term(i, mesh.rank()));
  const float sum = 2047.F + static_cast<float>(world_size());
  const float16 expected(averages ? sum / static_cast<float>(world_size()) : sum);
  RandomShardings shared(test_seed());
  for (int round = 0; round < 6; ++round) {
    const Halves target("sums", mesh, {37}, round % 2 == 0 ? "R" : "S(0)");
    redistribute(source, target, random_plan(shared));
    std::int64_t wrong = 0;
    for (int i = 0; i < target.local_extent(0); ++i) {
      wrong += static_cast<float>(target.local()(i)) == static_cast<float>(expected) ? 0 : 1;
    }
    REQUIRE(sum_over_world(wrong) == 0);
  }
}

TEST_CASE("MPI's own collectives are used if asked for, and if every rank's Views suit them") {
  const bool asked = GENERATE(false, true);
  const WithSettings with({.mpi_collectives = asked});
  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  const auto [from, to, padded_rank, by_mpi] = GENERATE(table<const char*, const char*, int, bool>({
      {"P,P", "R,R", -1, true},
      {"S(1),P", "S(1),R", -1, true},
      {"P,S(1)", "S(0),S(1)", -1, true},
      {"S(0),S(0)", "R,R", -1, true},
      {"S(1),S(1)", "R,R", -1, false},  // The members' columns do not lie one after the other.
      {"R,P", "R,R", -1, false},        // Two groups might round differently.
      {"P(avg),P(avg)", "R,R", -1, false},
      {"S(1),P", "S(1),R", 3, false},
  }));
  INFO(from << " to " << to);
  const Sharding before(mesh.shape(), {12, 8}, from), after(mesh.shape(), {12, 8}, to);
  const auto pieces = pieces_of(before, [](std::int64_t element, int term) {
    return static_cast<double>(element * (term + 1));
  });
  const TestTensor source(mesh, before,
                          {.padding = mesh.rank() == padded_rank ? 1 : 0, .space = Space::host});
  const TestTensor target(mesh, after, {.space = Space::host});
  source.write(pieces[mesh.rank()]);
  redistribute(source.view(), target.view());
  CHECK(count_wrong(target, reference_value(before, pieces)) == 0);
  CHECK((sum_over_world(mesh.traffic().messages) == 0) == (asked && by_mpi));
}
