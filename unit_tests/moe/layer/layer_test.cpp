#include <algorithm>
#include <ostraka/view/inspect.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

#include "reference.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

constexpr double balance_coefficient = 0.7;

/// What one step of a layer gives.
struct Step {
  Numbers y;
  double balance_loss = 0;
  PlainModel gradients;
};

/// `place(shape, suggested)` gives each tensor's sharding.
template <class Place>
Step run_step(const ExpertLayer& layer, const Mesh& mesh, const PlainModel& model,
              const Numbers& d_y, const Sharding& tokens, const Place& place,
              ElementType type = element_type_of<double>) {
  const auto shape = model.w1.shape;
  const ExpertParameters usual = layer.make_parameters(mesh, shape[0], shape[1], shape[2]);
  const auto input = [&](const Numbers& numbers, const Sharding& suggested) {
    return spread(numbers, mesh, place(suggested), type);
  };
  const auto output = [&](const Sharding& suggested) {
    return unwritten(suggested.global_shape(), mesh, place(suggested), type);
  };
  const ExpertParameters parameters{
      input(model.gate, usual.gate.sharding()), input(model.w1, usual.w1.sharding()),
      input(model.b1, usual.b1.sharding()), input(model.w2, usual.w2.sharding()),
      input(model.b2, usual.b2.sharding())};
  const ExpertParameters d{output(usual.gate.sharding()), output(usual.w1.sharding()),
                           output(usual.b1.sharding()), output(usual.w2.sharding()),
                           output(usual.b2.sharding())};
  const AnyShardedView y = output(tokens), d_x = output(tokens);
  const Kokkos::DefaultExecutionSpace exec;
  layer.forward(exec, parameters, input(model.x, tokens), y);
  layer.backward(exec, input(d_y, tokens), d, d_x, balance_coefficient);
  return {whole(y),
          layer.gating().balance_loss(),
          {whole(d_x), whole(d.gate), whole(d.w1), whole(d.b1), whole(d.w2), whole(d.b2)}};
}

Step run_usual_step(const ExpertLayerOptions& options, const Mesh& mesh, const PlainModel& model,
                    const Numbers& d_y, const PlacementSpec& tokens,
                    ElementType type = element_type_of<double>) {
  return run_step(
      ExpertLayer(options), mesh, model, d_y, {mesh.shape(), d_y.shape, tokens},
      [](const Sharding& suggested) { return suggested; }, type);
}

void check_against_plain(const Step& step, PlainModel model, const Numbers& d_y,
                         const ExpertLayerOptions& options, RandomShardings& random) {
  Numbers y;
  PlainGating gating;
  const auto loss = [&] {
    gating = plain_gating(plain_logits(model), options.gating);
    y = plain_layer(model, options.activation, gating.experts, gating.weights);
    return inner_product(y, d_y) + balance_coefficient * gating.balance_loss;
  };
  loss();
  CHECK(largest_difference(step.y, y) < 1e-11);
  CHECK(step.balance_loss == Approx(gating.balance_loss).epsilon(1e-12));
  for (std::size_t i = 0; i < model_parts.size(); ++i) {
    CAPTURE(i);
    Numbers& part = model.*model_parts[i];
    const Numbers direction = random_numbers(random, part.shape);
    CHECK(inner_product(step.gradients.*model_parts[i], direction) ==
          Approx(finite_difference(part, direction, loss)).margin(1e-5));
  }
}

void check_same(const Step& step, const Step& expected, double tolerance = 1e-11) {
  CHECK(largest_difference(step.y, expected.y) < tolerance);
  CHECK(step.balance_loss == Approx(expected.balance_loss).epsilon(tolerance));
  for (const auto part : model_parts) {
    CHECK(largest_difference(step.gradients.*part, expected.gradients.*part) < tolerance);
  }
}

}  // namespace

TEST_CASE("a layer equals a plain one, and its gradients finite differences", "[property]") {
  for (int seed = 0; seed < 12; ++seed) {
    RandomShardings random(seed);
    const ExpertLayerOptions options{random_gating(random, 3),
                                     seed % 2 == 0 ? Activation::relu : Activation::gelu};
    const ExpertLayer layer(options);
    for (int batch = 0; batch < 2; ++batch) {  // It meets another mesh and other sizes.
      const Mesh mesh = random_expert_mesh(random);
      const int tokens = random.between(0, 20), experts = random.between(3, 7);
      const int width = random.between(1, 5), hidden = random.between(0, 9);
      const PlainModel model = random_model(random, tokens, experts, width, hidden);
      const Numbers d_y = random_numbers(random, model.x.shape);
      const Sharding sharding = random.sharding(mesh.shape(), d_y.shape);
      CAPTURE(seed, batch, sharding, experts, hidden);
      const Step step = run_step(layer, mesh, model, d_y, sharding, [&](const Sharding& usual) {
        if (random.one_in(2)) return usual;
        return random.sharding(mesh.shape(), usual.global_shape(), ReduceOp::sum);
      });
      check_against_plain(step, model, d_y, options, random);
    }
  }
}

TEST_CASE("every dp, ep and tp split of 4 ranks gives one rank's loss and gradients") {
  RandomShardings random(5);
  const ExpertLayerOptions options{{.k = GENERATE(1, 2, 3), .capacity_factor = 0.75},
                                   Activation::gelu};
  const PlainModel model = random_model(random, 22, 5, 4, 7);
  const Numbers d_y = random_numbers(random, model.x.shape);
  const Step alone = run_usual_step(options, Mesh(MPI_COMM_SELF, "1"), model, d_y, "R");
  check_against_plain(alone, model, d_y, options, random);
  for (const char* split : {"dp=4,ep=1,tp=1", "dp=1,ep=4,tp=1", "dp=1,ep=1,tp=4", "dp=2,ep=2,tp=1",
                            "dp=2,ep=1,tp=2", "dp=1,ep=2,tp=2"}) {
    CAPTURE(split, options.gating.k);
    check_same(run_usual_step(options, Mesh(MPI_COMM_WORLD, split), model, d_y, "S(0),S(0),R"),
               alone);
  }
}

TEST_CASE("ranks with different token counts, one with none, give one rank's result") {
  RandomShardings random(6);
  const ExpertLayerOptions options{{.k = 2}};
  // Wide enough for the BLAS.
  const PlainModel model = random_model(random, 150, 3, 40, 48);
  const Numbers d_y = random_numbers(random, model.x.shape);
  const Step alone = run_usual_step(options, Mesh(MPI_COMM_SELF, "1"), model, d_y, "R");
  check_against_plain(alone, model, d_y, options, random);
  const Mesh mesh(MPI_COMM_WORLD, "ep=4");
  const char* uneven = "S(0,sizes=[100,0,1,49])";
  check_same(run_usual_step(options, mesh, model, d_y, uneven), alone, 1e-9);
  check_same(run_usual_step(options, mesh, model, d_y, uneven, element_type_of<float>), alone,
             5e-3);
}

TEST_CASE("an expert that gets no token has a zero gradient") {
  RandomShardings random(7);
  PlainModel model = random_model(random, 9, 4, 3, 5);
  for (int s = 0; s < 9; ++s) model.x(s, 0) = 1;
  model.gate(0, 2) = model.gate(0, 3) = -50;  // Both experts of one rank.
  const ExpertLayerOptions options{{.k = 2}};
  const Numbers d_y = random_numbers(random, model.x.shape);
  const Step step =
      run_usual_step(options, Mesh(MPI_COMM_WORLD, "ep=2,tp=2"), model, d_y, "S(0),R");
  check_against_plain(step, model, d_y, options, random);
  for (const auto part : std::span(model_parts).subspan(2)) {
    const std::span<const double> values = (step.gradients.*part).values;
    CHECK(std::ranges::count(values.last(values.size() / 2), 0) == std::ssize(values) / 2);
  }
}

TEST_CASE("ranks that hold the same tokens in different orders route them alike") {
  const Mesh mesh(MPI_COMM_WORLD, GENERATE("tp=4", "dp=2,tp=2"));
  RandomShardings random(10);
  PlainModel model = random_model(random, 200, 4, 300, 2);
  // Equal tokens, as padding is, compete for seats by the last bits of their gates.
  for (int s = 1; s < 200; ++s) {
    for (int m = 0; m < 300; ++m) model.x(s, m) = model.x(0, m);
  }
  for (double& weight : model.gate.values) weight /= 8;
  const ExpertLayer layer({.gating = {.k = 3, .capacity_factor = 0.5}});
  run_step(
      layer, mesh, model, model.x, {mesh.shape(), model.x.shape, "tp:R"},
      [](const Sharding& suggested) { return suggested; }, element_type_of<float>);
  CHECK_NOTHROW(check_replicas(layer.gating().experts()));
  CHECK_NOTHROW(check_replicas(layer.gating().weights()));
}
