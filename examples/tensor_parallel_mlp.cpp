// The first MLP of distilgpt2, on its real weights: a column-parallel layer, GELU, a row-parallel
// layer and one reduction. It checks the output against the same code on one rank.
//
//   mpirun -n 4 tensor_parallel_mlp model.safetensors
//
// The file is that of distilbert/distilgpt2 on Hugging Face. OSTRAKA_TEST_MODEL may name it too.
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <ostraka/ostraka.hpp>

namespace {

using Matrix = ostraka::ShardedView<float**>;
using Vector = ostraka::ShardedView<float*>;

constexpr int64_t tokens = 64;
constexpr int skipped = 77;

/// Each rank reads its own piece, and copies it to the default memory space.
template <class View>
View weights(const std::string& path, const std::string& name, const ostraka::Mesh& mesh,
             const char* placements) {
  const auto stored = ostraka::load(path, "transformer." + name, mesh, placements);
  const View view(name, mesh, stored.sharding().global_shape(), placements);
  ostraka::redistribute(stored, view);
  return view;
}

/// Adds the bias to each row; both are cut alike, so their local columns match.
void add_bias(const Matrix& rows, const Vector& bias, bool with_gelu) {
  const auto map = bias.index_map();
  const auto own = bias.local();
  ostraka::for_each(
      rows, KOKKOS_LAMBDA(float& x, int64_t, int64_t feature) {
        x += own(map.local(0, feature));
        if (with_gelu) x *= 0.5f + 0.5f * tanhf(0.7978846f * (x + 0.044715f * x * x * x));
      });
}

Matrix mlp(const std::string& path, const ostraka::Mesh& mesh) {
  const auto w1 = weights<Matrix>(path, "h.0.mlp.c_fc.weight", mesh, "S(1)");
  const auto b1 = weights<Vector>(path, "h.0.mlp.c_fc.bias", mesh, "S(0)");
  const auto w2 = weights<Matrix>(path, "h.0.mlp.c_proj.weight", mesh, "S(0)");
  const auto b2 = weights<Vector>(path, "h.0.mlp.c_proj.bias", mesh, "R");
  const auto positions = weights<Matrix>(path, "wpe.weight", mesh, "R");

  // The input is the embeddings of the first positions.
  const Matrix x("x", mesh, {tokens, w1.extent(0)}, "R");
  const auto embedding = positions.local();
  ostraka::fill(
      x, KOKKOS_LAMBDA(int64_t t, int64_t d) { return embedding(t, d); });

  const ostraka::ExplicitRedistribution no_hidden_moves({.strict = true});
  const Matrix hidden = ostraka::einsum("td,dh->th", x, w1);  // S(1)
  add_bias(hidden, b1, true);
  const Matrix terms = ostraka::einsum("th,hd->td", hidden, w2);  // P(sum)
  const Matrix y = ostraka::redistribute(terms, "R");
  add_bias(y, b2, false);
  return y;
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
                << "; pass distilgpt2's model.safetensors, or set OSTRAKA_TEST_MODEL\n";
    }
    return skipped;
  }

  const auto on_host = [](const Matrix& y) {
    return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), y.local());
  };
  const auto together = on_host(mlp(path, mesh));
  const int64_t received = mesh.traffic().bytes_received;
  const auto alone = on_host(mlp(path, ostraka::Mesh(MPI_COMM_SELF, "tp=1")));

  float largest = 0;
  int64_t wrong = 0;
  for (size_t i = 0; i < alone.size(); ++i) largest = std::max(largest, std::abs(alone.data()[i]));
  for (size_t i = 0; i < alone.size(); ++i) {
    wrong += !(std::abs(together.data()[i] - alone.data()[i]) < 1e-5f * largest);
  }
  if (mesh.rank() == 0) {
    std::cout << "On " << mesh.size() << " ranks, " << wrong << " of " << alone.size()
              << " outputs differ from one rank's by 1e-5 of the largest, " << largest
              << ". Rank 0 received " << received << " bytes.\n";
  }
  return wrong == 0 ? 0 : 1;
}
