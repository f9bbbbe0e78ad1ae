// The first MLP of distilgpt2, on its real weights: a column-parallel layer, GELU, a row-parallel
// layer and one reduction. It checks the output against the same code on one rank.
//
//   mpirun -n 4 tensor_parallel_mlp model.safetensors
//
// The file is that of distilbert/distilgpt2 on Hugging Face. OSTRAKA_TEST_MODEL may name it too.
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <ostraka/ostraka.hpp>

namespace {

using ostraka::AnyShardedView;

constexpr int64_t tokens = 64;
constexpr int skipped = 77;

AnyShardedView mlp(const std::string& path, const ostraka::Mesh& mesh) {
  const ostraka::TensorReader file(path, mesh);
  const auto weight = [&](const std::string& name, const char* placements) {
    return file.load("transformer." + name, placements, ostraka::Space::device);
  };
  const auto w1 = weight("h.0.mlp.c_fc.weight", "S(1)"), b1 = weight("h.0.mlp.c_fc.bias", "S(0)");
  const auto w2 = weight("h.0.mlp.c_proj.weight", "S(0)"), b2 = weight("h.0.mlp.c_proj.bias", "R");
  const auto x =
      slice(weight("wpe.weight", "R"), 0, 0, tokens);  // The first positions' embeddings.

  const ostraka::ExplicitRedistribution no_hidden_moves({.strict = true});
  const auto hidden = gelu(einsum("td,dh->th", x, w1) + b1, "tanh");  // S(1)
  const auto terms = einsum("th,hd->td", hidden, w2);                 // P(sum)
  return redistribute(terms, "R") + b2;
}

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "tp=-1");
  const char* named = argc > 1 ? argv[1] : std::getenv("OSTRAKA_TEST_MODEL");
  const std::string path = named != nullptr ? named : "distilgpt2.safetensors";
  if (!std::filesystem::exists(path)) {
    if (mesh.rank() == 0) {
      std::cout << "skipped: there is no " << path
                << "; pass distilgpt2's model.safetensors, or set OSTRAKA_TEST_MODEL" << std::endl;
    }
    return skipped;
  }

  const AnyShardedView together = mlp(path, mesh);
  const ostraka::Mesh self(MPI_COMM_SELF, "tp=1");
  const ostraka::ShardedView<float**> alone = mlp(path, self);
  const auto own_copy = wrap(alone.local(), mesh, "R", together.sharding().global_shape());
  const double error = max(abs(together - own_copy)).item() / max(abs(alone)).item();
  if (mesh.rank() == 0) {
    std::cout << "On " << mesh.size() << " ranks the output differs from one rank's by " << error
              << " of its largest value.\n";
  }
  return error < 1e-5 ? 0 : 1;
}
