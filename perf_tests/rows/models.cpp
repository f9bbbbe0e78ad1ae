// The model of examples/gpt2 at distilgpt2's size, with random weights.
#include <gpt2/model.hpp>

#include "harness/one_rank.hpp"
#include "harness/process_memory.hpp"
#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "peers/python.hpp"

namespace bench {
namespace models {
namespace {

constexpr Index vocabulary = 50257, width = 768, layers = 6, heads = 12, batch = 8, length = 128;
constexpr ostraka::CompileOptions on_host{.space = ostraka::Space::host};

gpt2::Model make_model() {
  std::vector<ostraka::TensorInfo> tensors;
  const auto add = [&](const std::string& name, const std::vector<Index>& shape,
                       bool has_bias = true) {
    tensors.push_back({name + ".weight", shape, ostraka::element_type_of<float>});
    if (has_bias)
      tensors.push_back({name + ".bias", {shape.back()}, ostraka::element_type_of<float>});
  };
  add("wte", {vocabulary, width}, false);
  add("wpe", {1024, width}, false);
  add("ln_f", {width});
  for (int layer = 0; layer < layers; ++layer) {
    const std::string block = "h." + std::to_string(layer);
    add(block + ".ln_1", {width});
    add(block + ".ln_2", {width});
    add(block + ".attn.c_attn", {width, 3 * width});
    add(block + ".attn.c_proj", {width, width});
    add(block + ".mlp.c_fc", {width, 4 * width});
    add(block + ".mlp.c_proj", {4 * width, width});
  }
  return {tensors, heads};
}

void fill_model(const gpt2::Model& model, const ostraka::Program& program) {
  std::uint64_t seed = 0;
  for (const auto& [name, weight] : model.weights_of(program)) {
    fill_normal(weight, ++seed,
                name.find("ln_") != std::string::npos && name.ends_with("weight") ? 1 : 0, 0.02);
  }
  const ostraka::AnyShardedView text = program["text"];
  const ostraka::AnyShardedView numbers = cast<double>(text);
  fill_uniform(numbers, 0, 0, vocabulary);
  cast<Index>(numbers, into(text));
}

/// Times the program, and the peer's `job` on the same weights and text. Their first `output`s must
/// agree.
void race_peer(const std::string& row, const gpt2::Model& model, const ostraka::Program& program,
               const char* output, const char* job, double speed, MPI_Comm comm) {
  fill_model(model, program);
  const PeerFolder folder(comm);
  save(folder.path() + "/model.safetensors", model.weights_of(program),
       {.metadata = {{"format", "pt"}}});
  save(folder.path() + "/text.npy", program["text"]);
  program();
  const double first = program[output].item();
  const std::vector<Timing> peer = folder.time_python("gpt2_step.py", job);
  const auto is_right = [&] {
    // Training lowers the loss from its first value.
    return std::isfinite(first) && program[output].item() <= first &&
           (peer.empty() || std::abs(first - peer[1].seconds) < 1e-5 * first);
  };
  Race race(1, comm);
  race.add("ostraka-ordinary", {[] {}, is_right}, [&, exec = Exec()] { program(exec); });
  race.run(3);
  judge(row, race.best("ostraka"), peer.empty() ? Timing{} : peer[0], faster(speed));
}

void run_training(const std::string& row, const Meshes& /*meshes*/) {
  const bool is_sharded = row == "gpt2-fsdp";
  gpt2::Model model = make_model();
  model.record_training(batch, length, 1e-4);
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "dp=-1,tp=1");
  race_peer(row, model,
            data_parallel(model.graph, mesh, "dp", gpt2::placements(is_sharded), on_host), "loss",
            is_sharded ? "fsdp" : "ddp", 1.2, MPI_COMM_WORLD);
}

void run_forward(const std::string& row, const ostraka::Mesh& mesh) {
  gpt2::Model model = make_model();
  const ostraka::Value logits =
      model.logits(model.features(model.graph.input<Index>("text", {1, 1000})));
  model.graph.output("logits", logits);
  model.graph.output("best", max(slice(logits, 1, 999, 1000)));
  race_peer(row, model, compile(model.graph, mesh, {}, on_host), "best", "forward", 1,
            MPI_COMM_SELF);
}

void run_peak(const std::string& row, const Meshes& /*meshes*/) {
  const double before = peak_bytes_of_any_rank();
  gpt2::Model model = make_model();
  model.record_training(batch, length, 1e-4);
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "dp=-1,tp=1");
  const ostraka::Program step =
      data_parallel(model.graph, mesh, "dp", gpt2::placements(true), on_host);
  fill_model(model, step);
  step();
  step();
  if (!(step["loss"].item() < std::log(vocabulary) + 1))
    throw std::runtime_error(row + ": the loss is wrong");

  Index weights = 0;
  for (const auto& [name, weight] : model.weights_of(step)) weights += weight.sharding().elements();
  // For each token, a block keeps 16 rows of the model's width and its attention; the head keeps
  // the logits.
  const Index activations =
      batch * length / mesh.size() * (layers * (16 * width + heads * length) + vocabulary);
  const Index largest_layer = vocabulary * width;
  const Index own_share = 4 * weights / mesh.size();  // With gradients and the two means.
  const auto allowed =
      double(4 * (own_share + activations + 2 * largest_layer) + mesh.settings().workspace_bytes);
  judge_peak_memory(row, (peak_bytes_of_any_rank() - before) / mebibyte, allowed / mebibyte);
}

/// The first product of a block's feed-forward part, on one rank's tokens.
void run_bfloat16(const std::string& row, const ostraka::Mesh& mesh) {
  Race race(1, MPI_COMM_SELF);
  for (const ostraka::ElementType type :
       {ostraka::element_type_of<ostraka::bfloat16>, ostraka::element_type_of<float>}) {
    const auto matrix = [&](Index rows, Index columns) {
      return ostraka::AnyShardedView("matrix", mesh, {rows, columns}, "R", type,
                                     {ostraka::Space::host}) +
             0.5;
    };
    const ostraka::AnyShardedView x = matrix(batch * length / 2, width),
                                  w = matrix(width, 4 * width), y = matrix(x.extent(0), 4 * width);
    const Check check{[=] { y *= 0; },
                      [=] { return min(y).item() == width / 4.0 && max(y).item() == width / 4.0; }};
    race.add(type.bytes == 2 ? "ostraka-bfloat16" : "float", check,
             [=, product = ostraka::Einsum("ti,io->to", x, w, into(y))] {
               product(Exec(), x, w, into(y));
             });
  }
  race.run();
  judge(row, race.best("ostraka"), race.best("float"), within(1.1));
}

}  // namespace
}  // namespace models

std::vector<Row> model_rows() {
  using namespace models;
  return {{"gpt2-ddp", run_training},
          {"gpt2-fsdp", run_training},
          one_rank_row("gpt2-forward", run_forward),
          {"gpt2-memory", run_peak, 4},
          one_rank_row("bfloat16", run_bfloat16)};
}

}  // namespace bench
