// Fully sharded data parallelism, and shardings by glob.
#include <ostraka/graph/batch_dim_analyzer.hpp>
#include <regex>

#include "helpers.hpp"

namespace ostraka::test {
namespace {

struct DeepNetwork {
  DeepNetwork(std::int64_t batch, std::int64_t width, int layers) {
    const Value table = graph.parameter<double>("table", {11, width});
    labels = graph.input<std::int64_t>("labels", {batch});
    x = index_select(table, 0, graph.input<std::int64_t>("ids", {batch}));
    for (int layer = 0; layer < layers; ++layer) {
      const std::string name = "layer" + std::to_string(layer);
      const Value w = graph.parameter<double>(name + ".weight", {width, width}),
                  b = graph.parameter<double>(name + ".bias", {width});
      x = layer_norm(x + silu(einsum("bi,io->bo", dropout(x, 0.1, layer, 0), w)), b, b, 1e-3);
    }
    loss = cross_entropy(einsum("bi,vi->bv", x, table), labels);
    graph.output("loss", loss);
    weights = graph.parameters();
    slopes = gradients(loss, weights);
    graph.adamw(weights, slopes, graph.ones({}, element_type_of<double>),
                {.lr = 0.01, .eps = 1e-3});
  }

  Graph graph;
  Value labels, x, loss;
  Values weights, slopes;
};

std::vector<double> losses_of(const Program& program, int layers) {
  RandomShardings random(5);
  const auto draw = [&](const std::string& name) {
    set(program, name, random_dense(random, program[name].sharding().global_shape()));
  };
  draw("table");
  for (int layer = 0; layer < 2 * layers; ++layer)
    draw("layer" + std::to_string(layer / 2) + (layer % 2 == 0 ? ".weight" : ".bias"));
  for (const char* name : {"ids", "labels"}) {
    Dense numbers = numbered(program[name].sharding().global_shape(), name[0]);
    for (Number& number : numbers.values) number += 5;
    set(program, name, numbers);
  }
  std::vector<double> losses;
  while (losses.size() < 3) {
    program();
    losses.push_back(program["loss"].item());
  }
  return losses;
}

int count_causes(const Program& program, const std::string& pattern) {
  return static_cast<int>(std::ranges::count_if(
      program.communications(),
      [&](const Communication& one) { return std::regex_search(one.cause, std::regex(pattern)); }));
}

std::string placements_of(const Program& program, const char* name) {
  return to_string(program[name].sharding().placements());
}

}  // namespace

TEST_CASE("sharded weights train as one rank's do", "[property]") {
  RandomShardings random(test_seed());
  constexpr int layers = 2;
  for (int round = 0; round < test_rounds(8); ++round) {
    const DeepNetwork network(random.between(1, 9), random.between(2, 9), layers);
    const std::vector<double> expected =
        losses_of(compile(network.graph, Mesh(MPI_COMM_SELF, "1")), layers);
    const int tp = world_size() % 2 == 0 && random.one_in(2) ? 2 : 1;
    const Mesh mesh(MPI_COMM_WORLD, random.one_in(2) ? "dp=-1,tp=" + std::to_string(tp)
                                                     : "tp=" + std::to_string(tp) + ",dp=-1");
    const std::int64_t width = network.x.extent(1);
    const Program program =
        data_parallel(network.graph, mesh, "dp",
                      {{"table", random.sharding(mesh.shape(), {11, width})},
                       {"layer0.weight", random.sharding(mesh.shape(), {width, width})},
                       {"*.weight", "dp:S(0),tp:S(1)"},
                       {"*", "dp:S(0)"}},
                      {.bucket_bytes = random.one_in(2) ? 64 : 1 << 20});
    INFO(program.explain());
    const std::vector<double> actual = losses_of(program, layers);
    for (std::size_t k = 0; k < actual.size(); ++k)
      CHECK(actual[k] == Approx(expected[k]).epsilon(1e-9));
  }
}

TEST_CASE("a weight is gathered for each pass and freed, and its gradient and state stay cut") {
  const Mesh mesh(MPI_COMM_WORLD, "dp=4");
  constexpr std::int64_t width = 512, layer_bytes = 8 * width * width;
  const DeepNetwork network(8, width, 8);
  const Program program = data_parallel(network.graph, mesh, "dp", {{"*", "dp:S(0)"}});
  CHECK(count_causes(program, R"(^layer3.weight for .* from S\(0\) to R)") == 2);
  CHECK(count_causes(program, R"(^gradient of layer3.weight.* from P\(sum\) to S\(0\))") == 1);
  CHECK(count_causes(program, R"(\(8, 512\))") == 0);
  CHECK(placements_of(program, "layer3.weight.exp_avg") == "S(0)");

  // The gradients' quarters, two weights and two terms of a gradient, and the activations.
  const std::string text = program.explain();
  std::smatch buffers;
  REQUIRE(std::regex_search(text, buffers, std::regex(R"(buffers on this rank: (\d+))")));
  CHECK(std::stoll(buffers[1]) < 8 * layer_bytes / 4 + 4 * layer_bytes + (1 << 20));
  // The next weight is on its way before this one is used.
  CHECK(text.find("start   layer4.weight for") < text.find("wait    layer3.bias for"));
  CHECK(text.find("start   layer4.weight for") > text.find("wait    layer3.weight for"));
}

TEST_CASE("the batch keeps its cut, whatever the weights have") {
  const Mesh mesh(MPI_COMM_WORLD, "dp=4");
  Graph graph;
  const std::int64_t batch = GENERATE(8, 1);
  const Value x = graph.input<float>("x", {batch, 16, 256});
  const Value w = graph.parameter<float>("w", {256, 768}),
              pos = graph.parameter<float>("pos", {1024, 768});
  const Value y = gelu(einsum("btv,vd->btd", x, w) + slice(pos, 0, 0, 16));
  graph.output("y", y);
  graph.output("across", layer_norm(y, y, y, 1e-5));
  const Program program = data_parallel(graph, mesh, "dp", {{"*", GENERATE("dp:S(0)", "dp:S(1)")}});
  for (const char* name : {"x", "y", "across"}) CHECK(placements_of(program, name) == "S(0)");
}

TEST_CASE("the layers have batch-dim rules") {
  const DeepNetwork network(6, 4, 1);
  const BatchDimAnalyzer analyzer(network.graph);
  CHECK(analyzer.batch_dim(network.x) == BatchDim::along(0));
  CHECK(analyzer.batch_dim(network.loss) == BatchDim::reduced(ReduceOp::sum));
  for (const Value& slope : network.slopes)
    CHECK(analyzer.batch_dim(slope) == BatchDim::reduced(ReduceOp::sum));
  const Value& x = network.x;
  for (const Value& value :
       {cumsum(x, 1), roll(x, 1, 1), topk(x, 2, 1).values, var(x, 1), pad(x, {1, 1}),
        stack({x, x}, 1), tril(x), take_along_dim(x, unsqueeze(network.labels, 1), 1),
        rms_norm(x, network.weights[2], 0)}) {
    CHECK(analyzer.batch_dim(value) == BatchDim::along(0));
  }
  for (const Value& value : {cumsum(x, 0), roll(x, 1, 0), topk(x, 2, 0).values, var(x, 0)})
    CHECK(analyzer.needs_communication(value));
}

TEST_CASE("globs and rules files place tensors, when compiling and when loading") {
  const Mesh mesh(MPI_COMM_WORLD, "dp=2,tp=2");
  const std::string rules_path = "graph_test.rules", file_path = "graph_test.safetensors";
  if (mesh.rank() == 0)
    save_text(
        rules_path,
        "# Windows\r\nunused = tp:S(0)\r\nlayer?.{weight,bias} = tp:S(1)\r\n* = dp:S(-1)\r\n");
  MPI_Barrier(MPI_COMM_WORLD);
  std::vector<NamedSharding> shardings = load_rules(rules_path);
  shardings.emplace_back("layer1.weight", "R");
  const DeepNetwork network(6, 4, 2);
  const Program program = compile(network.graph, mesh, shardings);
  save(file_path, {{"table", program["table"]},
                   {"layer0.weight", program["layer0.weight"]},
                   {"layer0.bias", program["layer0.bias"]},
                   {"layer1.weight", program["layer1.weight"]}});
  const auto loaded = TensorReader(file_path, mesh).load_all(shardings);
  for (const auto& [name, placements] :
       std::map<std::string, std::string>{{"table", "S(1),R"},
                                          {"layer0.weight", "R,S(1)"},
                                          {"layer0.bias", "R,R"},
                                          {"layer1.weight", "R,R"}}) {
    CHECK(placements_of(program, name.c_str()) == placements);
    CHECK(loaded.at(name).sharding() == program[name].sharding());
  }
  CHECK(placements_of(program, "loss") == "R,R");
  CHECK(placements_of(program, "layer0.weight.exp_avg") == "R,S(1)");
  CHECK_THAT(thrown<ShardingError>([&] {
               compile(network.graph, mesh, {{"*.wieght", "R"}});
             }),
             ContainsSubstring("named '*.wieght'"));
  CHECK_THAT(thrown<ShardingError>(
                 [&] { compile(network.graph, Mesh(MPI_COMM_WORLD, "dp=4"), shardings); }),
             ContainsSubstring("line 3, for 'layer0."));
}

}  // namespace ostraka::test
