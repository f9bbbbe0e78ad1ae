// First and second derivatives of compiled graphs, against differences along a direction.
#include <support/counted_heap.hpp>
#include <support/random_sharding.hpp>
#include <support/test.hpp>

#include "reference.hpp"

namespace ostraka::test {
namespace {

using V = const Value&;
using Recorded = std::function<Value(V, V)>;

/// From 0.3 to 1.3, and no two alike.
Dense scattered(const Indices& shape, int seed, bool complex) {
  Dense tensor = numbered(shape, 0);
  double u = seed;
  const auto next = [&] { return 0.3 + std::fmod(std::pow(++u, 2) * 0.6180339887, 1.0); };
  for (Number& x : tensor.values) x = {next(), complex ? next() : 0};
  return tensor;
}

double inner(const Dense& a, const Dense& b) {
  return total_of(
             reference_map({a, b}, [](const Numbers& x) { return std::conj(x[0]) * x[1]; }).values)
      .real();
}

/// With `twice`, the function that is differentiated is itself a gradient.
void check_gradient(const Recorded& function, bool complex, bool twice, int seed) {
  RandomShardings random(seed);
  const Mesh mesh(MPI_COMM_WORLD, random.mesh(world_size(), 2));
  const ElementType type = complex ? element_type_of<Number> : element_type_of<double>;
  const Indices shapes[] = {{3, 2, 17}, {2, 1}};
  const std::string names[] = {"a", "b"};
  Graph graph;
  const std::vector<Value> inputs{graph.input("a", shapes[0], type),
                                  graph.input("b", shapes[1], type)};
  Value result = function(inputs[0], inputs[1]);
  if (twice) result = gradients({result}, inputs, {result})[0];
  const std::vector<Value> slopes =
      gradients({result}, inputs, {graph.input("seed", result.shape(), result.element_type())});
  graph.output("result", result);
  for (const int k : {0, 1}) graph.output("d" + names[k], slopes[k]);
  const Program program =
      compile(graph, mesh,
              {{"a", random.sharding(mesh.shape(), shapes[0])},
               {"b", random.sharding(mesh.shape(), shapes[1])},
               {"seed", random.sharding(mesh.shape(), result.shape(), ReduceOp::sum)}});
  INFO(program.explain());
  const auto set = [&](const std::string& name, const Dense& value) {
    const AnyShardedView view = program[name];
    redistribute(spread(value, mesh, view.sharding(), {view.element_type()}), view);
  };
  const Dense weights =
      scattered(result.shape(), 0, result.element_type() == element_type_of<Number>);
  set("seed", weights);
  const auto direction = [&](int k) { return scattered(shapes[k], 500 + k, complex); };
  const auto loss_at = [&](double step) {
    for (const int k : {0, 1}) {
      set(names[k], reference_map({scattered(shapes[k], 200 * k + 7, complex), direction(k)},
                                  [&](const Numbers& x) { return x[0] + step * x[1]; }));
    }
    program();
    return inner(weights, collect(program["result"]));
  };
  const double difference = (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6;
  loss_at(0);
  CHECK(inner(direction(0), collect(program["da"])) + inner(direction(1), collect(program["db"])) ==
        Approx(difference).epsilon(1e-6).margin(1e-6));
}

/// The gradient of the sum of the function's results.
std::vector<double> slope_at(const std::vector<double>& values,
                             const std::function<Value(V)>& function) {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  Graph graph;
  const Value x = graph.input<double>("x", {values.size()});
  graph.output("slope", gradients(sum(function(x)), {x})[0]);
  const Program program = compile(graph, mesh, {{"x", row_of(values, mesh, "S(0)")}});
  program();
  return reals_of(program["slope"]);
}

}  // namespace

TEST_CASE("gradients agree with differences", "[kernels]") {
  const std::vector<Recorded> of_any{
      [](V a, V b) { return (a + b) * (2 - a) - b; },
      [](V a, V b) { return -a / b + 3 / a; },
      [](V a, V b) { return pow(a, b) + pow(a, 2) + pow(b, 2.5) + pow(1.5, a); },
      [](V a, V b) { return exp(a) * log(b) + sqrt(a) * tanh(a - b); },
      [](V a, V b) { return abs(a - b * conj(a)); },
      [](V a, V b) { return cast<Number>(a) * cast<Number>(abs(b)); },
      [](V a, V b) { return where(gt(abs(a), 0.9), a * a, b); },
      [](V a, V b) {
        return sum(a * b, {0, 2}) + mean(a * a);
      },
      [](V a, V b) { return prod(a * b, 1) + mean(a, 1); },
      [](V a, V b) { return norm(a - b, -1) + norm(a); },
      [](V a, V b) { return dot(a, a * b); }};
  const std::vector<Recorded> of_reals{
      [](V a, V b) { return maximum(a, b) * minimum(a, 0.8); },
      [](V a, V b) { return relu(a - b) * gelu(4 * (a - b)); },
      [](V a, V b) {
        return max(a * b, {0, 2}, true) * min(a, 1, true);
      },
      [](V a, V b) { return softmax(a * b, 2); },
      [](V a, V b) { return log_softmax(a * b, -1); },
      [](V a, V b) { return softmax(a * b, 1) + log_softmax(a, 0); }};
  int seed = 0;
  for (const bool twice : {false, true}) {
    for (const Recorded& function : of_any) {
      INFO("twice " << twice << ", function " << &function - of_any.data());
      for (const bool complex : {false, true}) check_gradient(function, complex, twice, ++seed);
    }
    for (const Recorded& function : of_reals) {
      INFO("twice " << twice << ", real function " << &function - of_reals.data());
      for (int k = 0; k < 3; ++k) check_gradient(function, false, twice, ++seed);
    }
  }
}

TEST_CASE("gradients at ties and zeros are PyTorch's") {
  using Slopes = std::vector<double>;
  CHECK(slope_at({1, 3, 3}, [](V x) { return max(x); }) == Slopes{0, 0.5, 0.5});
  CHECK(slope_at({1, 2, 3}, [](V x) { return maximum(x, 2); }) == Slopes{0, 0.5, 1});
  CHECK(slope_at({2, 0, 3}, [](V x) { return prod(x); }) == Slopes{0, 6, 0});
  CHECK(slope_at({0, 0, 3}, [](V x) { return prod(x); }) == Slopes{0, 0, 0});
  CHECK(slope_at({-2, 0, 3}, [](V x) { return abs(x) + relu(x); }) == Slopes{-1, 0, 2});
  CHECK(slope_at({0, 0}, [](V x) { return norm(x) + pow(x, 0) + pow(x, 1); }) == Slopes{1, 1});
}

TEST_CASE("a gradient through a reduction to a cut is gathered, not divided") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  Graph graph;
  const Value x = graph.input<double>("x", {3});
  const Value cut = redistribute(x, "S(0)");
  graph.output("slope", gradients(dot(cut, cut), {x})[0]);
  const Program program = compile(graph, mesh, {{"x", row_of({1, 2, 3}, mesh, "P")}});
  program();
  CHECK(reals_of(program["slope"]) == std::vector<double>{2, 4, 6});
}

TEST_CASE("compiled operations allocate nothing") {
  const WithSettings settings({.probe_seconds = never});
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  Graph graph;
  const Value x = graph.parameter<float>("x", {64, 40});
  const Value loss = mean(log_softmax(gelu(x) + 1, 1) * softmax(x, 0)) + norm(x) + dot(x, x);
  graph.update(x, gradients(loss, {x})[0] * -0.1, 1, 1);
  graph.output("labels", cast<double>(argmax(x, 1)));
  const Program program = compile(graph, mesh, {{"x", GENERATE("S(0)", "S(1)")}});
  const Kokkos::DefaultExecutionSpace exec;
  program(exec);
  heap_allocations = 0;
  program(exec);
  const int allocations = heap_allocations;
  CHECK((allocations == 0 || detail::has_device));
}

}  // namespace ostraka::test
