#include "helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;

TEST_CASE("a graph prints as text") {
  Graph graph;
  const Value x = graph.input<float>("x", {8, 4});
  const Value w = graph.parameter<float>("w", {4, 2});
  const Value y = graph.name("h", einsum("bi,ij->bj", x, w));
  graph.output("y", redistribute(y, "dp:S(0)"));
  graph.update(w, graph.ones({4, 2}, element_type_of<float>), -0.5, 1);
  CHECK(to_string(graph) ==
        "input x : f32 (8, 4)\n"
        "parameter w : f32 (4, 2)\n"
        "h = einsum 'bi,ij->bj' [x, w] : f32 (8, 2)\n"
        "%3 = redistribute to dp:S(0) [h] : f32 (8, 2)\n"
        "%4 = ones : f32 (4, 2)\n"
        "output y = %3\n"
        "update w = -0.5 * %4 + 1 * w\n");
}

TEST_CASE("names stay text in Graphviz") {
  Graph graph;
  graph.output("y", graph.input<float>("a\"];\n\\N&lt;", {2}));
  CHECK_THAT(to_graphviz(graph), ContainsSubstring(R"(label="input a\"]; \\N&amp;lt;\nf32 )"));
  CHECK_THAT(to_graphviz(graph), ContainsSubstring("n0 -> n1;"));
}

TEST_CASE("mistakes are reported while recording, and leave the graph as it was") {
  Graph graph;
  const Value x = graph.input<double>("x", {8, 4});
  const Value w = graph.parameter<double>("w", {5});
  const Value count = graph.input<int>("count", {});
  const Value foreign = Graph().input<double>("x", {8, 4});
  const std::string before = to_string(graph);
  const auto refuses = [](const std::function<void()>& call, const std::string& text) {
    CHECK_THAT(thrown<Error>(call), ContainsSubstring(text));
  };
  refuses([&] { einsum("bi,i", x, w); }, "einsum 'bi,i' of 'x' (8, 4), 'w' (5): label 'i'");
  refuses([&] { add(x, count); }, "cast");
  refuses([&] { add(x, foreign); }, "different graphs");
  refuses([&] { graph.output("y", foreign); }, "another graph");
  refuses([&] { graph.output("w", x); }, "already has");
  refuses([&] { graph.input<double>("z", {-1}); }, "input 'z'");
  refuses([&] { graph.update(w, x); }, "it is f64 (5), but the new value is f64 (8, 4)");
  refuses([&] { gradients(x, {w}); }, "reduce it to one real number");
  refuses([&] { gradients({x}, {count}, {x}); }, "input count holds i32");
  refuses([&] { gradients({x}, {w}, {w}); }, "the gradient given for it is f64 (5)");
  refuses([&] { gradients({x}, {w}, {}); }, "1 results have 0 seeds");
  CHECK(to_string(graph) == before);
}

TEST_CASE("only what lies between the variables and the loss is differentiated") {
  Graph graph;
  const Value x = graph.input<double>("x", {3, 4});
  const Value w = graph.parameter<double>("w", {4});
  CustomOperation::Definition definition = cubes_definition();
  definition.gradient = nullptr;
  const Value loss = sum(CustomOperation(definition)(x, sum(x, 0)) * w);
  CHECK(gradients(loss, graph.parameters())[0].shape() == w.shape());
  CHECK_THAT(thrown<ShardingError>([&] { gradients(loss, {x}); }),
             ContainsSubstring("= cubes [x, %2]: its definition has no gradient"));
}
