// Trains one small network on one rank, data-parallel, tensor-parallel and both. Only the
// shardings differ. Run it on an even number of ranks, or as `training --dot | dot -Tsvg`.
#include <cmath>
#include <iostream>
#include <ostraka/ostraka.hpp>

namespace {

using ostraka::Value;

constexpr int batch = 30, inputs = 8, hidden = 20, outputs = 3, steps = 40;

ostraka::Graph record_step() {
  ostraka::Graph graph;
  const Value x = graph.input<double>("x", {batch, inputs});
  const Value target = graph.input<double>("target", {batch, outputs});
  const Value w1 = graph.parameter<double>("w1", {inputs, hidden});
  const Value b1 = graph.parameter<double>("b1", {hidden});
  const Value w2 = graph.parameter<double>("w2", {hidden, outputs});

  const Value h = gelu(einsum("bi,ih->bh", x, w1) + b1);
  const Value error = graph.name("error", einsum("bh,ho->bo", h, w2) - target);
  const Value loss = mean(error * error);
  graph.output("loss", loss);

  const std::vector<Value> weights = graph.parameters();
  const std::vector<Value> slopes = gradients(loss, weights);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    graph.update(weights[k], slopes[k], -0.2, 1);  // w = -0.2 * slope + 1 * w
  }
  return graph;
}

struct Run {
  std::vector<double> losses;
  int64_t bytes = 0;  ///< Received in one step, by all ranks.
};

Run train(const ostraka::Program& step, const ostraka::Mesh& mesh) {
  // A seed gives the same tensor under any sharding.
  ostraka::fill_normal(step["x"], 1);
  ostraka::fill_uniform(step["target"], 2);
  ostraka::fill_normal(step["w1"], 3, 0, 0.3);
  ostraka::fill_normal(step["w2"], 4, 0, 0.3);

  Run run;
  for (int count = 0; count < steps; ++count) {
    const int64_t before = mesh.traffic().bytes_received;
    step();
    run.bytes = mesh.traffic().bytes_received - before;
    run.losses.push_back(step["loss"].item());
  }
  MPI_Allreduce(MPI_IN_PLACE, &run.bytes, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return run;
}

}  // namespace

int main(int argc, char** argv) {
  const ostraka::Graph graph = record_step();
  if (argc > 1 && argv[1] == std::string("--dot")) {
    std::cout << to_graphviz(graph);
    return 0;
  }
  ostraka::ScopeGuard guard(argc, argv);
  const ostraka::Mesh alone(MPI_COMM_SELF, "1");
  const Run reference = train(compile(graph, alone), alone);

  const ostraka::Mesh dp(MPI_COMM_WORLD, "dp=-1");
  const ostraka::Mesh tp(MPI_COMM_WORLD, "tp=-1");
  const ostraka::Mesh both(MPI_COMM_WORLD, "dp=-1,tp=2");
  const std::vector<ostraka::NamedSharding> cut_weights{
      {"w1", "tp:S(1)"}, {"b1", "tp:S(0)"}, {"w2", "tp:S(0)"}};
  const ostraka::Program programs[] = {data_parallel(graph, dp, "dp"),
                                       compile(graph, tp, cut_weights),
                                       data_parallel(graph, both, "dp", cut_weights)};

  bool right = reference.losses.back() < reference.losses.front() / 4;
  for (const ostraka::Program& program : programs) {
    const ostraka::Mesh mesh = program["x"].mesh();
    const Run run = train(program, mesh);
    for (int count = 0; count < steps; ++count) {
      right = right && std::abs(run.losses[count] - reference.losses[count]) < 1e-12;
    }
    int64_t listed = 0;
    for (const auto& communication : program.communications()) listed += communication.bytes;
    right = right && run.bytes == listed;
    if (mesh.rank() != 0) continue;
    std::cout << mesh << ": the loss falls from " << run.losses.front() << " to "
              << run.losses.back() << ", and a step receives " << run.bytes << " bytes\n";
    for (const auto& [cause, bytes] : program.communications()) {
      std::cout << "  " << bytes << "  " << cause << '\n';
    }
  }
  if (!right) std::cerr << "The losses or the traffic are not as expected.\n";
  return right ? 0 : 1;
}
