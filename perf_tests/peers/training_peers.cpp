#include "peers/training_peers.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ostraka/view/any_sharded_view.hpp>

#include "peers/python.hpp"

namespace bench {

void add_training_gemms(Race& race, const ostraka::Mesh& mesh, NetworkSize size) {
  using Gemm = void (*)(const char*, const char*, const int*, const int*, const int*, const float*,
                        const float*, const int*, const float*, const int*, const float*, float*,
                        const int*);
  const auto gemm = reinterpret_cast<Gemm>(dlsym(RTLD_DEFAULT, "sgemm_"));
  if (gemm == nullptr) return;

  // Ostraka allocates them, so that both sides have the same kind of pages.
  using Matrix = ostraka::AnyShardedView;
  const auto data = [](const Matrix& matrix) { return static_cast<float*>(matrix.data()); };
  const auto ones = [&](std::int64_t rows, std::int64_t columns) {
    const Matrix matrix("floor", mesh, {rows, columns}, "R", ostraka::element_type_of<float>,
                        {.space = ostraka::Space::host});
    std::fill_n(data(matrix), rows * columns, 1.0F);
    return matrix;
  };
  // Row-major c = a b, where 'T' transposes.
  const auto product = [=](const char* a_form, const Matrix& a, const char* b_form, const Matrix& b,
                           const Matrix& c) {
    const int m = c.extent(0), n = c.extent(1), k = a.extent(*a_form == 'T' ? 0 : 1);
    const int lda = a.extent(1), ldb = b.extent(1);
    const float one = 1, zero = 0;
    gemm(b_form, a_form, &n, &m, &k, &one, data(b), &ldb, data(a), &lda, &zero, data(c), &n);
  };
  const int samples = size.batch / mesh.size(), width = size.width, hidden = size.hidden;
  const Matrix x = ones(samples, width), h = ones(samples, hidden), y = ones(samples, width),
               dh = ones(samples, hidden), w1 = ones(width, hidden), w2 = ones(hidden, width),
               dw1 = ones(width, hidden), dw2 = ones(hidden, width);
  const float expected = float(samples) * float(width) * float(width) * float(hidden);
  const Check check{[=] { *data(dw1) = 0; }, [=] { return *data(dw1) == expected; }};
  race.add("gemm-floor", check, [=] {
    product("N", x, "N", w1, h);
    product("N", h, "N", w2, y);
    product("N", y, "T", w2, dh);
    product("T", h, "N", y, dw2);
    product("T", x, "N", dh, dw1);
  });
}

Timing time_ddp(const ostraka::Mesh& mesh, NetworkSize size) {
  std::string folder = std::filesystem::temp_directory_path() / "ostraka_ddp_XXXXXX";
  if (mesh.rank() == 0 && mkdtemp(folder.data()) == nullptr) folder[0] = '\0';
  MPI_Bcast(folder.data(), static_cast<int>(folder.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  if (folder[0] == '\0') return {};

  setenv("PEER_MEETING", folder.c_str(), 1);
  std::string arguments = R"("$PEER_MEETING")";
  for (const int number : {mesh.rank(), mesh.size(), size.batch, size.width, size.hidden}) {
    arguments += " " + std::to_string(number);
  }
  const std::vector<Timing> timings = time_python("ddp_step.py", arguments, true);
  MPI_Barrier(MPI_COMM_WORLD);
  if (mesh.rank() == 0) std::filesystem::remove_all(folder);
  return timings.empty() ? Timing{} : timings.front();
}

}  // namespace bench
