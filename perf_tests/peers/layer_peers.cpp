#include "peers/layer_peers.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <ostraka/view/any_sharded_view.hpp>

#include "peers/python.hpp"

namespace bench {

void add_expert_gemms(Race& race, const ostraka::Mesh& mesh, LayerSize size,
                      std::span<const std::int64_t> rows) {
  using Gemm = void (*)(const char*, const char*, const int*, const int*, const int*, const float*,
                        const float*, const int*, const float*, const int*, const float*, float*,
                        const int*);
  const auto sgemm = reinterpret_cast<Gemm>(dlsym(RTLD_DEFAULT, "sgemm_"));
  if (sgemm == nullptr) return;
  // Row-major: c (m, n) from a and b, each of which is stored as it is used or transposed.
  const auto product = [sgemm](const char* form, int m, int n, int k, const float* a,
                               const float* b, float* c) {
    const float one = 1, zero = 0;
    sgemm(form + 1, form, &n, &m, &k, &one, b, form[1] == 'N' ? &n : &k, a,
          form[0] == 'N' ? &k : &m, &zero, c, &n);
  };

  // Ostraka allocates them, so that both sides have the same kind of pages.
  std::vector<ostraka::AnyShardedView> owners;
  const auto ones = [&](std::int64_t count) {
    owners.push_back({"floor",
                      mesh,
                      {count},
                      "R",
                      ostraka::element_type_of<float>,
                      {.space = ostraka::Space::host}});
    return std::fill_n(static_cast<float*>(owners.back().data()), count, 1.0F) - count;
  };
  const int width = size.width, hidden = size.hidden;
  const std::int64_t total = std::reduce(rows.begin(), rows.end());
  const std::int64_t weights = std::ssize(rows) * width * hidden;
  float *const x = ones(total * width), *const y = ones(total * width),
               *const d = ones(total * width);
  float *const h = ones(total * hidden), *const d_h = ones(std::ranges::max(rows) * hidden);
  float *const w1 = ones(weights), *const w2 = ones(weights);
  float *const d_w1 = ones(weights), *const d_w2 = ones(weights);

  const Check check{
      [=] { std::fill_n(d, total * width, -1.0F); },
      [=] { return std::count(d, d + total * width, width * hidden) == total * width; }};
  race.add("gemms-alone", check,
           [=, owners = owners, counts = std::vector(rows.begin(), rows.end())] {
             for (const bool forward : {true, false}) {
               std::int64_t row = 0, w = 0;
               for (const std::int64_t count : counts) {
                 const int n = int(count);
                 const std::int64_t narrow = row * width, wide = row * hidden;
                 if (forward) {
                   product("NN", n, hidden, width, x + narrow, w1 + w, h + wide);
                   product("NN", n, width, hidden, h + wide, w2 + w, y + narrow);
                 } else {  // x stands for the results' gradients too.
                   product("TN", hidden, width, n, h + wide, x + narrow, d_w2 + w);
                   product("NT", n, hidden, width, x + narrow, w2 + w, d_h);
                   product("TN", width, hidden, n, x + narrow, d_h, d_w1 + w);
                   product("NT", n, width, hidden, d_h, w1 + w, d + narrow);
                 }
                 row += count;
                 w += std::int64_t{width} * hidden;
               }
             }
           });
}

std::vector<LayerRun> time_deepspeed_layer(const ostraka::Mesh& mesh, LayerSize size) {
  // The processes meet through a file in a private folder.
  std::string folder = std::filesystem::temp_directory_path() / "ostraka-bench-XXXXXX";
  if (mesh.rank() == 0 && mkdtemp(folder.data()) == nullptr) {
    throw std::runtime_error("cannot make " + folder);
  }
  MPI_Bcast(folder.data(), int(folder.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  setenv("PEER_STORE", (folder + "/store").c_str(), 1);
  std::string arguments = R"("$PEER_STORE")";
  for (const int number :
       {mesh.rank(), mesh.size(), size.tokens, size.width, size.hidden, size.experts}) {
    arguments += " " + std::to_string(number);
  }
  const std::vector<Timing> printed = time_python("deepspeed_layer.py", arguments, true);
  int complete = printed.size() == 4 ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &complete, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (mesh.rank() == 0) std::filesystem::remove_all(folder);
  if (complete == 0) return {};
  return {{printed[0], printed[1].seconds}, {printed[2], printed[3].seconds}};
}

}  // namespace bench
