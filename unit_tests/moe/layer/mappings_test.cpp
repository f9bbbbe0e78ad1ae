#include <ostraka/graph/compile.hpp>
#include <ostraka/graph/gradients.hpp>
#include <ostraka/moe/stage_mesh.hpp>
#include <ostraka/moe/token_mappings.hpp>
#include <ostraka/ops/explicit_redistribution.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

#include "numbers.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

std::string placements_of(const AnyShardedView& view) {
  return to_string(view.sharding().placements());
}

}  // namespace

TEST_CASE("5 tokens drop to 3 and 2 with nothing sent, and gather to the same 5") {
  const Mesh mesh(MPI_COMM_WORLD, "dp=2,tp=2");
  RandomShardings random(1);
  const Numbers tokens = random_numbers(random, {4, 5, 3});
  const AnyShardedView x = spread(tokens, mesh, "dp:S(0)");
  const auto sent = mesh.traffic().bytes_sent;
  const AnyShardedView share = drop_tokens(x, "tp", 1);
  CHECK(mesh.traffic().bytes_sent == sent);
  CHECK(share.local_extent(1) == (mesh.coordinate("tp") == 0 ? 3 : 2));
  CHECK(whole(share).values == tokens.values);
  const AnyShardedView joined = gather_tokens(Kokkos::DefaultExecutionSpace(), share, "tp", -2);
  CHECK(joined.sharding() == x.sharding());
  CHECK(whole(joined).values == tokens.values);
}

TEST_CASE("token mappings return their argument where there is nothing to do") {
  const Mesh mesh(MPI_COMM_WORLD, "dp=4,tp=1");
  const ShardedView<float**> x("x", mesh, {9, 2}, "dp:S(0)");
  for (const char* axis : {"tp", "absent"}) {
    const ShardedView<float**> dropped = drop_tokens(x, axis, 1);
    CHECK(dropped.data() == x.data());
    CHECK(gather_tokens(x, axis).data() == x.data());
  }
  CHECK(drop_tokens(x, "dp").data() == x.data());
}

TEST_CASE("token mappings follow later cuts, reduce terms, and refuse another dim") {
  const Mesh mesh(MPI_COMM_WORLD, "tp=2,ep=2");
  RandomShardings random(2);
  const Numbers tokens = random_numbers(random, {7, 3});
  const AnyShardedView share = drop_tokens(spread(tokens, mesh, "R,S(0,sizes=[7,0])"), "tp");
  CHECK(placements_of(share) == "S(0),S(0)");
  CHECK(whole(share).values == tokens.values);
  CHECK(whole(gather_tokens(share, "tp")).values == tokens.values);

  const AnyShardedView reduced = drop_tokens(spread(tokens, mesh, "P,R"), "tp", 1);
  CHECK(placements_of(reduced) == "S(1),R");
  CHECK(whole(reduced).values == tokens.values);

  CHECK_THAT(thrown<ShardingError>([&] { gather_tokens(share, "tp", 1); }),
             ContainsSubstring("gather_tokens(axis 'tp', dim 1) of 'numbers'") &&
                 ContainsSubstring("cuts dim 0"));
  CHECK_THAT(thrown<ShardingError>([&] { drop_tokens(share, "tp", 2); }),
             ContainsSubstring("has 2 dims"));
}

TEST_CASE("in a graph each token mapping is the other's gradient") {
  const Mesh mesh(MPI_COMM_WORLD, GENERATE("dp=2,tp=2", "dp=4"));
  const bool gathers = GENERATE(true, false);
  const bool has_tp = mesh.shape().has_axis("tp");
  const char* joined = "dp:S(0)";
  const char* shared = has_tp ? "dp:S(0),tp:S(1)" : joined;
  RandomShardings random(3);
  const Numbers tokens = random_numbers(random, {4, 5}), seeds = random_numbers(random, {4, 5});
  const AnyShardedView given = spread(tokens, mesh, gathers ? shared : joined);
  const AnyShardedView seed = spread(seeds, mesh, gathers ? joined : shared);

  Graph graph;
  const Value x = graph.input<double>("x", {4, 5});
  const Value y = gathers ? gather_tokens(x, "tp", 1) : drop_tokens(x, "tp", 1);
  graph.output("y", y);
  graph.output("d_x", gradients({y}, {x}, {graph.input<double>("d_y", {4, 5})})[0]);
  const ExplicitRedistribution guard({.strict = true});
  const Program program = compile(graph, mesh, {{"x", given}, {"d_y", seed}});
  program();

  CHECK(program["y"].sharding() == seed.sharding());
  CHECK(program["d_x"].sharding() == given.sharding());
  CHECK(whole(program["y"]).values == tokens.values);
  CHECK(whole(program["d_x"]).values == seeds.values);
  CHECK(program.communications().size() == (has_tp ? 1U : 0U));
}

TEST_CASE("stage_mesh gives a stage, or the whole mesh") {
  const Mesh mesh(MPI_COMM_WORLD, "ep=2,pp=2"), flat(MPI_COMM_WORLD, "ep=4");
  const Mesh second = stage_mesh(mesh, 1);
  CHECK(to_string(second.shape()) == "ep=2");
  CHECK(second.comm_rank(0) == 1);
  CHECK(second.comm_rank(1) == 3);
  CHECK(stage_mesh(mesh) == mesh);
  CHECK(stage_mesh(flat, 1) == flat);
  CHECK_THAT(thrown<ShardingError>([&] { stage_mesh(mesh, 2); }),
             ContainsSubstring("stage_mesh") && ContainsSubstring("0 to 1"));
}
