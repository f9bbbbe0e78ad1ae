#include "helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;

TEST_CASE("the batch dim is followed by rule, never by extent") {
  Graph graph;
  const Value x = graph.input<double>("x", {6, 6});
  const Value g = graph.input<double>("g", {6, 3});
  const Value w = graph.parameter<double>("w", {6, 6});
  const BatchDimAnalyzer analyzer(graph);
  const auto placed = [&](const Value& value) { return to_string(analyzer.placement(value)); };
  CHECK(analyzer.batch_size() == 6);
  CHECK(placed(einsum("bi,bj->ij", x, g)) == "P(sum)");
  CHECK(placed(transpose(x, 0, 1)) == "S(1)");
  CHECK(placed(einsum("ij,bj->ib", w, x)) == "S(1)");
  CHECK(placed(tanh(w)) == "R");
  CHECK(placed(max(x, 0)) == "P(max)");
  CHECK(placed(max(max(x, 0))) == "P(max)");
  CHECK(placed(mean(x)) == "P(sum)");
  CHECK(placed(2 * sum(x, 0) + sum(w, 0)) == "P(sum)");
  CHECK(placed(softmax(x, 1) + w) == "S(0)");
  CHECK(placed(concat({slice(x, 1, 0, 2), g}, 1)) == "S(0)");
  CHECK(placed(expand(x, {6, 6, 6})) == "S(1)");
  CHECK(placed(repeat(x, {2, 3})) == "SS(0,2)");
  CHECK(placed(argmax(x, 1)) == "S(0)");

  for (const Value& value :
       {softmax(x, 0), relu(sum(x, 0)), x - mean(x, 0), einsum("ai,bi->ab", x, x), argmax(x, 0),
        norm(x), sum(max(x, 0)), sum(x) * sum(g), slice(x, 0, 0, 3), concat({x, x}),
        reshape(x, {4, 9}), x + transpose(x, 0, 1)}) {
    INFO(value.id() << " of\n" << graph);
    CHECK(analyzer.needs_communication(value));
  }

  const Value y = einsum("bi,ij->bj", x, w);
  const Values slopes = gradients(mean(y), {w, y});
  CHECK(placed(slopes[0]) == "P(sum)");
  CHECK(placed(slopes[1]) == "S(0)");
}

TEST_CASE("the batch is found inside merged dims") {
  Graph graph;
  const Value x = graph.input<double>("x", {3, 5, 4});
  const BatchDimAnalyzer analyzer(graph, 1);
  const Value rows = flatten(x, 0, 1);
  CHECK(analyzer.placement(rows, 4) == StridedShard(0, 3));
  CHECK(analyzer.batch_dim(reshape(rows, {3, 5, 2, 2})) == BatchDim::along(1));
  CHECK(analyzer.batch_dim(flatten(x)) == BatchDim::along(0, 3, 4));
  CHECK(analyzer.needs_communication(reshape(rows, {5, 3, 4})));
  CHECK(analyzer.placement(flatten(x, 1), 5) == Shard(1));
  CHECK(analyzer.placement(flatten(x, 1), 4) == Shard(1, {8, 8, 4, 0}));
  CHECK_THAT(thrown<ShardingError>([&] { analyzer.placement(flatten(x), 4); }),
             ContainsSubstring("make the batch size a multiple"));
}

TEST_CASE("a batch of 1 is not confused with another 1") {
  Graph graph;
  const Value x = graph.input<double>("x", {1, 1, 4});
  const BatchDimAnalyzer analyzer(graph, 1);
  CHECK(analyzer.batch_dim(squeeze(x, 0)) == BatchDim::along(0));
  CHECK(analyzer.batch_dim(unsqueeze(x, 1)) == BatchDim::along(2));
  CHECK(analyzer.needs_communication(squeeze(x, 1)));
  CHECK(analyzer.needs_communication(unsqueeze(squeeze(x), 0)));
  CHECK(analyzer.needs_communication(expand(x, {1, 3, 4})));
}

TEST_CASE("a node that cannot be placed is named, and can be set by hand") {
  Graph graph;
  const Value x = graph.input<double>("x", {6, 4});
  const Value odds = graph.name("odds", softmax(x, 0));
  const Value total = graph.name("total", sum(odds, 0));
  BatchDimAnalyzer analyzer(graph);
  CHECK_THAT(thrown<ShardingError>([&] { analyzer.batch_dim(total); }),
             ContainsSubstring("cannot place 'total', since odds = softmax"));
  analyzer.set(odds, BatchDim::along(-2));
  CHECK(analyzer.batch_dim(total) == BatchDim::reduced());
  analyzer.set(odds, BatchDim::none());
  CHECK(analyzer.batch_dim(total) == BatchDim::none());

  graph.output("odds", odds);
  const Mesh mesh(MPI_COMM_WORLD, "dp=-1");
  CHECK(data_parallel(analyzer, mesh, "dp")["odds"].sharding().placements()[0] == Replicate());
  CHECK(data_parallel(graph, mesh, "dp")["odds"].sharding().placements()[0] == Shard(0));

  const Value mask = graph.input<double>("mask", {4, 6});
  CHECK_THAT(thrown<ShardingError>([&] { BatchDimAnalyzer{graph}; }),
             ContainsSubstring("input mask: dim 0 has extent 4, but the batch size is 6"));
  CHECK(BatchDimAnalyzer(graph, {{x, 0}, {mask, 1}}).batch_dim(mask) == BatchDim::along(1));
}

TEST_CASE("a data-parallel mean is true on uneven pieces") {
  Graph graph;
  const Value x = graph.input<double>("x", {5, 1});
  graph.output("mean", mean(x));
  const Program program = data_parallel(graph, Mesh(MPI_COMM_WORLD, "dp=-1"), "dp");
  set(program, "x", {{5, 1}, {1, 2, 3, 4, 10}});
  program();
  CHECK(program["mean"].item() == Approx(4));
}
