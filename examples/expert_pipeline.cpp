// Trains a model of two pipeline stages: a layer of experts with a residual connection, and then a
// linear head. The same function trains it on one rank, and the losses must agree. Run it on an
// even number of ranks; 4 make the mesh pp=2,ep=2.
#include <cmath>
#include <iostream>
#include <ostraka/ostraka.hpp>
#include <vector>

namespace {

using Matrix = ostraka::ShardedView<double**>;
using ostraka::ExpertParameters;
using ostraka::into;

constexpr int steps = 50;
constexpr int64_t tokens = 101;
constexpr int64_t width = 8;
constexpr int64_t hidden = 16;
constexpr int64_t experts = 5;
constexpr int64_t outputs = 3;
constexpr double head_rate = 0.2;
constexpr double layer_rate = 2;  // An expert sees only a part of the batch.
constexpr double balance_coefficient = 0.01;

/// Each step's mean squared error, on the ranks of the last stage.
std::vector<double> train(const ostraka::Mesh& mesh) {
  const ostraka::Mesh first = ostraka::stage_mesh(mesh, 0);
  const ostraka::Mesh last = ostraka::stage_mesh(mesh, 1);
  constexpr ostraka::ElementType f64 = ostraka::element_type_of<double>;

  // Every rank names every tensor. Outside a stage its pieces are empty, and calls return at once.
  const ostraka::ExpertLayer layer(
      {.gating = {.k = 2, .capacity_factor = 1.25}, .activation = ostraka::Activation::gelu});
  const ExpertParameters parameters = layer.make_parameters(first, experts, width, hidden, f64);
  const ExpertParameters gradients = layer.make_parameters(first, experts, width, hidden, f64);
  ostraka::fill_normal(parameters.gate, 1, 0, 0.3);
  ostraka::fill_normal(parameters.w1, 2, 0, 0.5);
  ostraka::fill_normal(parameters.w2, 3, 0, 0.1);
  const Matrix x("x", first, {tokens, width}, "ep:S(0)");
  const Matrix y("y", first, {tokens, width}, "ep:S(0)");
  const Matrix d_y("d_y", first, {tokens, width}, "ep:S(0)");
  ostraka::fill_normal(x, 4);

  const Matrix head("head", last, {width, outputs}, "R");
  const Matrix received("received", last, {tokens, width}, "ep:S(0)");
  const Matrix teacher("teacher", last, {width, outputs}, "R");
  ostraka::fill_normal(head, 5, 0, 0.3);
  ostraka::fill_normal(teacher, 6, 0, 0.5);
  ostraka::redistribute(x, received);
  const Matrix target = ostraka::einsum("sm,mo->so", ostraka::abs(received), teacher);

  std::vector<double> losses;
  for (int step = 0; step < steps; ++step) {
    layer.forward(parameters, x, y);
    ostraka::add(x, y, into(y));
    ostraka::redistribute(y, received);

    const Matrix error = ostraka::einsum("sm,mo->so", received, head) - target;
    if (last.contains_me()) losses.push_back(ostraka::mean(error * error).item<double>());
    const Matrix d_error = error * (2.0 / (tokens * outputs));
    ostraka::redistribute(ostraka::einsum("so,mo->sm", d_error, head), d_y);
    ostraka::einsum("sm,so->mo", received, d_error, into(head, -head_rate, 1));

    layer.backward(d_y, gradients, {}, balance_coefficient);
    for (const auto part : {&ExpertParameters::gate, &ExpertParameters::w1, &ExpertParameters::b1,
                            &ExpertParameters::w2, &ExpertParameters::b2}) {
      ostraka::mul(gradients.*part, -layer_rate, into(parameters.*part, 1, 1));
    }
  }
  return losses;
}

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "pp=2,ep=-1");
  const std::vector<double> losses = train(mesh);
  if (ostraka::stage_mesh(mesh, 1).rank() != 0) return 0;

  const std::vector<double> alone = train(ostraka::Mesh(MPI_COMM_SELF, "ep=1"));
  bool agree = true;
  for (int step = 0; step < steps; ++step) {
    agree = agree && std::abs(losses[step] - alone[step]) < 1e-9;
    if (step % 10 != 0 && step != steps - 1) continue;
    std::cout << "step " << step << ": loss " << losses[step] << " on " << mesh << ", "
              << alone[step] << " on one rank\n";
  }
  return agree && losses.back() < losses.front() / 4 ? 0 : 1;
}
