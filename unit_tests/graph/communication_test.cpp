// Compiled programs send what an expert would have, and say so. On 4 ranks.
#include "helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

constexpr std::int64_t batch = 10, width = 6, hidden = 12;

/// The bytes that 4 ranks receive in an all-reduce of doubles.
constexpr std::int64_t all_reduce(std::int64_t elements) { return elements * 8 * 2 * 3; }

struct Network {
  explicit Network(int blocks) {
    Value x = input = graph.input<double>("x", {batch, width});
    for (int block = 0; block < blocks; ++block) {
      const auto parameter = [&](const std::string& name, const Shape& shape, const char* cut) {
        tensor_parallel.emplace_back(name + std::to_string(block), cut);
        return graph.parameter<double>(tensor_parallel.back().name, shape);
      };
      const Value up = parameter("up", {width, hidden}, "tp:S(1)");
      const Value gate = parameter("gate", {width, hidden}, "tp:S(1)");
      const Value bias = parameter("bias", {hidden}, "tp:S(0)");
      const Value down = parameter("down", {hidden, width}, "tp:S(0)");
      const Value normed = softmax(x, 1);
      const Value h = gelu(einsum("bi,ih->bh", normed, up) + bias);
      x = x + einsum("bh,hi->bi", h * einsum("bi,ih->bh", normed, gate), down);
    }
    graph.output("loss", loss = mean(x * x));
  }

  void differentiate(const Values& variables) {
    for (const Value& slope : gradients(loss, variables)) {
      graph.output("d" + std::to_string(slope.id()), slope);
    }
  }

  Graph graph;
  Value input, loss;
  std::vector<NamedSharding> tensor_parallel;
};

}  // namespace

TEST_CASE("a tensor-parallel block has one all-reduce each way", "[program]") {
  const WithSettings settings({.cost_model = free_messages});
  const Mesh mesh(MPI_COMM_WORLD, "tp=4");
  Network network(3);
  Values variables = network.graph.parameters();
  variables.push_back(network.input);
  network.differentiate(variables);
  const Program program = compile(network.graph, mesh, network.tensor_parallel);
  INFO(program.explain());
  CHECK(run_and_count(program, mesh) == 6 * all_reduce(batch * width));
  CHECK(program.communications().size() == 6);
}

TEST_CASE("a data-parallel step reduces its gradients in buckets, during the backward pass",
          "[program]") {
  const WithSettings settings({.cost_model = free_messages});
  const Mesh mesh(MPI_COMM_WORLD, "dp=4");
  Network network(3);
  network.differentiate(network.graph.parameters());
  const auto steps = [&](std::int64_t bucket_bytes) {
    const Program program =
        data_parallel(network.graph, mesh, "dp", {}, {.bucket_bytes = bucket_bytes});
    INFO(program.explain());
    CHECK(run_and_count(program, mesh) == all_reduce(3 * (3 * width + 1) * hidden + 1));
    return std::pair(program.communications().size(), program.explain());
  };
  CHECK(steps(0).first == 13);
  CHECK(steps(1 << 20).first == 1);
  const auto [count, text] = steps(1500);
  CHECK(count == 3);
  CHECK(text.find("  start ") < text.rfind("  compute "));
  CHECK(text.find("  wait ") > text.rfind("  compute "));
}

TEST_CASE("a value is moved once for all of its readers, and P waits until it is needed",
          "[program]") {
  const WithSettings settings({.cost_model = free_messages});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  Graph graph;
  const Value terms = graph.input<double>("terms", {8, 4});
  const Value more = graph.input<double>("more", {8, 4});
  const Value w = graph.parameter<double>("w", {4, 400});
  const Value total = 2 * terms + more;
  graph.output("a", einsum("bi,ij->bj", total, w));
  graph.output("b", einsum("bi,ij->jb", total, w));
  graph.output("c", relu(total));
  exp(terms);  // Dead, so it reduces nothing.
  const Program program = compile(graph, mesh, {{"terms", "P"}, {"more", "P"}, {"w", "S(1)"}});
  INFO(program.explain());
  CHECK(run_and_count(program, mesh) == all_reduce(32));
}

TEST_CASE("the gradient through P(sum) to S(0) is gathered, not divided", "[program]") {
  const WithSettings settings({.cost_model = free_messages});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  Graph graph;
  const Value terms = graph.input<double>("terms", {8});
  const Value seed = graph.input<double>("seed", {8});
  graph.output("slope", gradients({redistribute(terms, "S(0)")}, {terms}, {seed})[0]);
  for (const char* arrives : {"S(0)", "P"}) {
    const Program program = compile(graph, mesh, {{"terms", "P"}, {"seed", arrives}});
    set(program, "seed", numbered({8}, 1));
    CHECK(run_and_count(program, mesh) == all_reduce(8) / (arrives[0] == 'P' ? 1 : 2));
    CHECK(program["slope"].sharding().placements()[0] == Replicate());
    CHECK(relative_error(collect(program["slope"]), numbered({8}, 1)) == 0);
  }
}

TEST_CASE("a gathered weight's gradient is reduced and scattered in one move", "[program]") {
  const WithSettings settings({.cost_model = free_messages});
  const Mesh mesh(MPI_COMM_WORLD, "dp=4");
  Graph graph;
  const Value x = graph.input<double>("x", {batch, 8});
  const Value w = graph.parameter<double>("w", {8, 8});
  const Value loss = sum(tanh(einsum("bi,ij->bj", x, redistribute(w, "R"))));
  graph.update(w, gradients(loss, {w})[0], -0.1, 1);
  const Program program = data_parallel(graph, mesh, "dp", {{"w", "S(0)"}});
  INFO(program.explain());
  CHECK(run_and_count(program, mesh) == all_reduce(64));
  CHECK(program.communications().at(1).cause == "gradient of w: (8, 8) from P(sum) to S(0)");
}

TEST_CASE("the guard judges forward operations when they are compiled", "[program]") {
  const WithSettings settings({.cost_model = free_messages});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto build = [&](bool is_explicit) {
    Graph graph;
    const Value x = graph.input<double>("x", {8, 4});
    const Value w = graph.parameter<double>("w", {4});
    const Value total = graph.name("total", sum(x * w, 0));
    relu(total);  // Dead, so it is not judged.
    const Value loss =
        sum(graph.name("bent", tanh(is_explicit ? redistribute(total, "R") : total)));
    graph.update(w, sqrt(abs(gradients(loss, {w})[0])));
    return compile(graph, mesh, {{"x", "S(0)"}});
  };
  const Program implicit = build(false);
  const ExplicitRedistribution guard;
  const std::string message = thrown<ImplicitRedistribution>([&] { build(false); });
  CHECK_THAT(message, ContainsSubstring("compile: bent = tanh [total]"));
  CHECK_THAT(message, ContainsSubstring("redistribute(total, \"R\")"));
  CHECK(run_and_count(build(true), mesh) == 2 * all_reduce(4));
  CHECK(run_and_count(implicit, mesh) == 2 * all_reduce(4));
}

TEST_CASE("an einsum that streams its operands is accounted for", "[program]") {
  const WithSettings settings({.workspace_bytes = 16 << 10});
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  Graph graph;
  const Value a = graph.input<double>("a", {60, 60});
  const Value b = graph.input<double>("b", {60, 60});
  graph.output("c", einsum("ik,kj->ij", a, b));
  const char* const blocks = "S(0),S(1)";
  const Program program = compile(graph, mesh, {{"a", blocks}, {"b", blocks}, {"c", blocks}});
  INFO(program.explain());
  CHECK(run_and_count(program, mesh) > 0);
  CHECK_THAT(program.communications().at(0).cause, ContainsSubstring("within %2 = einsum"));
}
