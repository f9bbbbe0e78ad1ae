// Generates tokens with GPT-2, fine-tunes it, and saves it for transformers.
//
//   mpirun -n 4 gpt2 MODEL TEXT.npy OUTPUT [MESH [sharded|replicated [STEPS]]]
//
// MODEL is a folder with the config.json and model.safetensors of distilbert/distilgpt2 or
// openai-community/gpt2. TEXT.npy holds a batch of token numbers, of which the first row is also
// the prompt. MESH has the axes dp and tp; by default it is dp=-1,tp=1.
#include <cstdio>
#include <filesystem>
#include <regex>

#include "model.hpp"

namespace {

using namespace ostraka;

/// Greedily, and tensor-parallel over all ranks. Returns the logits of each new token.
AnyShardedView generate(gpt2::Model model, const TensorReader& file, const std::string& text_path,
                        std::int64_t count) {
  const Mesh mesh(MPI_COMM_WORLD, "tp=-1");
  const AnyShardedView prompt =
      slice(cast<std::int64_t>(load(text_path, mesh, "R", Space::device)), 0, 0, 1);
  const AnyShardedView all_tokens = pad(prompt, {0, count});
  const ShardedView<std::int64_t*> last("last", mesh, {1}, "R");
  last += prompt.extent(1) - 1;

  Graph& graph = model.graph;
  const Value tokens = graph.input<std::int64_t>("tokens", {1, all_tokens.extent(1)});
  const Value at = graph.input<std::int64_t>("at", {1});
  const Value scores = flatten(model.logits(index_select(model.features(tokens), 1, at)));
  const Value next = argmax(scores);
  graph.output("scores", scores);
  graph.output("next", next);
  graph.update(tokens,
               where(eq(graph.arange<std::int64_t>(tokens.extent(1)), at + 1), next, tokens));
  graph.update(at, at + 1);

  std::vector<NamedSharding> shardings = gpt2::placements(false);
  shardings.insert(shardings.end(), {{"tokens", all_tokens}, {"at", last}});
  const Program step = compile(graph, mesh, shardings);
  for (const auto& [name, weight] : model.weights_of(step)) file.load_into(name, weight);
  std::vector<AnyShardedView> logits;
  while (std::ssize(logits) < count) {
    step();
    logits.push_back(clone(step["scores"]));
    const auto token = step["next"].item<long long>();
    if (mesh.rank() == 0) std::printf("token %lld\n", token);
  }
  return stack(logits);
}

void run(const std::vector<std::string>& arguments) {
  const auto argument = [&](std::size_t k, const char* usual) {
    return k < arguments.size() ? arguments[k] : usual;
  };
  const std::string &folder = arguments[1], &text_path = arguments[2], &output = arguments[3];
  const Mesh mesh(MPI_COMM_WORLD, argument(4, "dp=-1,tp=1"));
  const std::string config = load_text(folder + "/config.json");
  std::smatch heads;
  if (!std::regex_search(config, heads, std::regex(R"("n_head"\s*:\s*([1-9]\d{0,3})\b)"))) {
    throw Error(folder + "/config.json has no n_head, so it is no GPT-2");
  }
  const TensorReader file(folder, mesh);
  const std::vector<std::int64_t> text = TensorReader(text_path, mesh).only().shape;
  if (text.size() != 2 || text[1] < 2)
    throw Error(text_path + " must hold rows of two tokens or more");
  all_or_none(mesh, "making the output's folder",
              [&] { std::filesystem::create_directories(output); });
  save(output + "/logits.npy", generate({file.tensors(), std::stoi(heads[1])}, file, text_path, 4));

  gpt2::Model model(file.tensors(), std::stoi(heads[1]));
  model.record_training(text[0], text[1] - 1, 1e-4);
  const Program step =
      data_parallel(model.graph, mesh, "dp", gpt2::placements(argument(5, "") == "sharded"));
  for (const auto& [name, weight] : model.weights_of(step)) file.load_into(name, weight);
  load_into(text_path, step["text"]);
  for (int k = 0, steps = std::stoi(argument(6, "3")); k < steps; ++k) {
    step();
    const double loss = step["loss"].item();
    if (mesh.rank() == 0) std::printf("loss %.7f\n", loss);
  }
  save(output + "/model.safetensors", model.weights_of(step), {.metadata = {{"format", "pt"}}});
  if (mesh.rank() == 0) save_text(output + "/config.json", config);
}

}  // namespace

int main(int argc, char** argv) {
  const ScopeGuard guard(argc, argv);
  try {
    if (argc < 4)
      throw Error("usage: gpt2 MODEL TEXT.npy OUTPUT [MESH [sharded|replicated [STEPS]]]");
    run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpt2: %s\n", error.what());
    return 1;
  }
}
