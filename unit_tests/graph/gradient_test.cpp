// Each operation's gradient, on a random mesh, against finite differences on one rank.
#include "helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

enum class Domain { real, positive, complex_too };

struct GradientCase {
  const char* text;
  Domain domain;
  std::vector<Indices> shapes;
  Value (*function)(const Values& x);
};

#define CASE(domain, expression, ...)                                                       \
  GradientCase {                                                                            \
#expression, Domain::domain, {__VA_ARGS__ }, [](const Values& x) { return expression; } \
  }

std::vector<GradientCase> gradient_cases() {
  const Indices s{}, v{4}, m{5, 4}, column{5, 1}, t{3, 2, 4};
  return {
      CASE(complex_too, x[0] + x[1], m, v),
      CASE(complex_too, x[0] - x[1], column, v),
      CASE(complex_too, x[0] * x[1], m, s),
      CASE(complex_too, x[0] / x[1], v, m),
      CASE(complex_too, (2 - x[0]) * 3 + 1.5 / x[0] - x[0] / 4, m),
      CASE(complex_too, -x[0] * x[0] * conj(x[0]), m),
      CASE(positive, pow(x[0], x[1]) + pow(x[0], 3) + pow(2, x[1]), m, v),
      CASE(real, maximum(x[0], x[1]) - 2 * minimum(x[0], x[1]), m, v),
      CASE(real, where(gt(x[0], 0), x[0], x[1]) + where(le(x[1], 0), 2, x[0]), m, v),
      CASE(complex_too, abs(x[0]), m),
      CASE(complex_too, exp(x[0]), m),
      CASE(complex_too, log(x[0] + 2) + sqrt(x[0] + 3), m),
      CASE(complex_too, tanh(x[0] / 2), m),
      CASE(real, relu(x[0]), m),
      CASE(real, gelu(x[0]), m),
      CASE(complex_too, cast<Number>(x[0]), m),
      CASE(complex_too, cast<double>(abs(x[0])) * cast<double>(argmax(abs(x[0]), 0)), m),
      CASE(complex_too, sum(x[0]) + sum(x[0], {0, 2}), t),
      CASE(complex_too, mean(x[0], 1, true) * mean(x[0]), t),
      CASE(complex_too, prod(x[0], 0), m),
      CASE(real, max(x[0], 0) + min(x[0]), m),
      CASE(complex_too, norm(x[0], 0) * norm(x[0]), m),
      CASE(complex_too, dot(x[0], x[1]), m, m),
      CASE(real, softmax(x[0], 0), m),
      CASE(real, log_softmax(x[0], -1), t),
      CASE(complex_too, einsum("ij,abj->bia", x[0], x[1]), m, t),
      CASE(complex_too, einsum("ij,kj,k->i", x[0], x[0], x[1]), m, {5}),
      CASE(complex_too, einsum("ii,jk->j", x[0], x[1]), {3, 3}, m),
      CASE(complex_too, reshape(x[0], {4, 6}), t),
      CASE(complex_too, flatten(x[0], 0, 1), t),
      CASE(complex_too, view(x[0], {5, 1, 4}), m),
      CASE(complex_too, unsqueeze(squeeze(x[0]), 0), column),
      CASE(complex_too, expand(x[0], {2, 5, 3}), column),
      CASE(complex_too, permute(transpose(x[0], 0, 1), {2, 0, 1}), t),
      CASE(complex_too, repeat(x[0], {2, 2, 3}), m),
      CASE(complex_too, slice(x[0], 0, 1, 5, 2), m),
      CASE(complex_too, concat({x[0], x[1], x[0]}, 1), m, column),
      CASE(complex_too, redistribute(exp(redistribute(x[0], "a:S(1)")), "a:P"), m),
      CASE(real, CustomOperation(cubes_definition())(x[0], x[1]), m, v),
      CASE(real, x[0], m, v),
      CASE(real, gradients(sum(tanh(einsum("ij,j", x[0], x[1]))), {x[1]})[0], m, v),
  };
}

#undef CASE

double real_dot(const Dense& a, const Dense& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    sum += (std::conj(a.values[i]) * b.values[i]).real();
  }
  return sum;
}

Dense shifted(Dense point, double step, const Dense& direction) {
  for (std::size_t i = 0; i < point.values.size(); ++i)
    point.values[i] += step * direction.values[i];
  return point;
}

void check_gradient(const GradientCase& given, bool complex, const Mesh& mesh, const Mesh& alone,
                    RandomShardings& random) {
  Graph graph;
  Values inputs;
  std::vector<Dense> point;
  std::vector<NamedSharding> shardings;
  const auto name = [](const char* stem, std::size_t k) { return stem + std::to_string(k); };
  for (const Indices& shape : given.shapes) {
    shardings.emplace_back(name("x", inputs.size()),
                           random.sharding(mesh.shape(), shape, ReduceOp::sum));
    inputs.push_back(graph.input(shardings.back().name, shape,
                                 complex ? element_type_of<Number> : element_type_of<double>));
    point.push_back(random_dense(random, shape, complex, given.domain == Domain::positive));
  }
  const Value y = given.function(inputs);
  graph.output("y", y);
  const Program forward = compile(graph, alone);

  const Values slopes = gradients({y}, inputs, {graph.input("seed", y.shape(), y.element_type())});
  for (std::size_t k = 0; k < inputs.size(); ++k) graph.output(name("dx", k), slopes[k]);
  shardings.emplace_back("seed", random.sharding(mesh.shape(), y.shape(), ReduceOp::sum));
  const Program backward = compile(graph, mesh, shardings);
  INFO(backward.explain());
  const Dense seed = random_dense(random, y.shape(), y.element_type() == element_type_of<Number>);
  set(backward, "seed", seed);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    set(backward, name("x", k), point[k]);
    set(forward, name("x", k), point[k]);
  }
  run_and_count(backward, mesh);

  for (std::size_t k = 0; k < inputs.size(); ++k) {
    std::vector<Placement> placements = backward[name("x", k)].sharding().placements();
    std::replace(placements.begin(), placements.end(), Placement(Partial()), Placement());
    CHECK(backward[name("dx", k)].sharding().placements() == placements);

    const Dense direction = random_dense(random, given.shapes[k], complex);
    const auto loss_at = [&](double step) {
      set(forward, name("x", k), shifted(point[k], step, direction));
      forward();
      return real_dot(seed, collect(forward["y"]));
    };
    constexpr double h = 1e-6;
    const double expected = (loss_at(h) - loss_at(-h)) / (2 * h);
    set(forward, name("x", k), point[k]);
    CHECK(real_dot(collect(backward[name("dx", k)]), direction) ==
          Approx(expected).epsilon(1e-6).margin(1e-6));
  }
}

}  // namespace

TEST_CASE("every gradient agrees with finite differences", "[property]") {
  RandomShardings random(11);
  const Mesh alone(MPI_COMM_SELF, "a=1");
  const Mesh line(MPI_COMM_WORLD, "a=-1");
  const Mesh grid(MPI_COMM_WORLD, world_size() % 2 == 0 ? "b=2,a=-1" : "a=-1,b=1");
  for (const GradientCase& given : gradient_cases()) {
    for (const Mesh* mesh : {&line, &grid}) {
      for (const bool complex : {false, true}) {
        if (complex && given.domain != Domain::complex_too) continue;
        INFO(given.text << (complex ? ", complex" : ""));
        check_gradient(given, complex, *mesh, alone, random);
      }
    }
  }
}

TEST_CASE("a product has its first and second derivatives where factors are zero") {
  Graph graph;
  const Value x = graph.input("x", {3, 3}, element_type_of<double>);
  const Value first = gradients(sum(prod(x, 1)), {x})[0];
  graph.output("first", first);
  graph.output("second", gradients(sum(first), {x})[0]);
  const Program program = compile(graph, Mesh(MPI_COMM_WORLD, "a=-1"), {{"x", "S(1)"}});
  RandomShardings random(1);
  Dense point = random_dense(random, {3, 3}, false);
  point.values = {0, 2, 3, 0, 0, 3, 0, 0, 0};
  set(program, "x", point);
  program();
  CHECK(collect(program["first"]).values == std::vector<Number>{6, 0, 0, 0, 0, 0, 0, 0, 0});
  CHECK(collect(program["second"]).values == std::vector<Number>{5, 3, 2, 3, 3, 0, 0, 0, 0});
}
