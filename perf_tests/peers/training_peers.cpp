#include "peers/training_peers.hpp"

#include <dlfcn.h>

#include <algorithm>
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

Timing time_ddp(NetworkSize size) {
  std::string arguments;
  for (const int number : {size.batch, size.width, size.hidden})
    arguments += " " + std::to_string(number);
  const std::vector<Timing> timings =
      PeerFolder(MPI_COMM_WORLD).time_python("ddp_step.py", arguments);
  return timings.empty() ? Timing{} : timings.front();
}

}  // namespace bench
