#include <support/test.hpp>
#include <support/vectors.hpp>

#include "random_moves.hpp"
#include "test_tensor.hpp"

using namespace ostraka;
using namespace ostraka::test;

void ostraka::test::check_redistribution_vectors() {
  for (const auto& vector : read_vectors("redistribute.jsonl")) {
    INFO(vector.dump());
    const MeshShape grid(vector["mesh"].get<std::vector<int>>());
    REQUIRE(grid.size() <= world_size());
    std::vector<int> ranks(grid.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    const Mesh mesh(MPI_COMM_WORLD, grid, ranks);
    const auto shape = vector["shape"].get<Indices>();
    const Sharding from(grid, shape, vector["from"].get<std::string>());
    const Sharding to(grid, shape, vector["to"].get<std::string>());
    const auto pieces = pieces_of(from, [](std::int64_t element, int term) {
      return static_cast<double>(element * (term + 1) + term);
    });
    const std::vector<double> expected = reference_value(from, pieces);
    const TestTensor source(mesh, from, {});
    if (mesh.contains_me()) source.write(pieces[mesh.rank()]);

    const TestTensor direct(mesh, to, {});
    redistribute(source.view(), direct.view(), {Strategy::direct});
    REQUIRE(count_wrong(direct, expected) == 0);
    const std::int64_t received = sum_over_world(mesh.traffic().bytes_received) / 8;
    REQUIRE(sum_over_world(mesh.traffic().bytes_sent) / 8 == received);
    if (vector["min_received"].is_null()) {
      REQUIRE(received <= vector["dtensor_received"].get<std::int64_t>());
    } else {
      REQUIRE(received == vector["min_received"].get<std::int64_t>());
    }

    const TestTensor staged(mesh, to, {});
    redistribute(source.view(), staged.view(), {Strategy::staged});
    REQUIRE(count_wrong(staged, expected) == 0);
  }
}

TEST_CASE("the redistribution vectors hold with real data", "[.conformance]") {
  check_redistribution_vectors();
}

TEST_CASE("moves on which DTensor fails", "[.conformance]") {
  const auto [grid, shape, from, to] =
      GENERATE(table<const char*, Indices, const char*, const char*>(
          {{"2,2,2", {41, 9}, "S(0),S(1),R", "S(0),SS(0,1),S(0)"},
           {"2,2,3", {19}, "SS(0,6),SS(0,3),S(0)", "R,R,S(0)"},
           {"1,3,2", {85, 12}, "S(1),SS(0,2),S(0)", "S(0),S(0),S(1)"}}));
  std::vector<int> ranks(MeshShape(grid).size());
  std::iota(ranks.begin(), ranks.end(), 0);
  const Mesh mesh(MPI_COMM_WORLD, grid, ranks);
  const TestTensor source(mesh, {grid, shape, from}, {});
  const TestTensor target(mesh, {grid, shape, to}, {});
  const auto pieces = pieces_of(source.view().sharding(), [](std::int64_t element, int) {
    return static_cast<double>(element);
  });
  if (mesh.contains_me()) source.write(pieces[mesh.rank()]);
  redistribute(source.view(), target.view());
  CHECK(count_wrong(target, reference_value(source.view().sharding(), pieces)) == 0);
}
