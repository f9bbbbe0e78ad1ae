#include "peers/einsum_peers.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "peers/python.hpp"

namespace bench {

template <class T>
void add_gemm_floor(Race& race, const ostraka::Mesh& mesh, GemmSize size) {
  using Gemm = void (*)(const char*, const char*, const int*, const int*, const int*, const T*,
                        const T*, const int*, const T*, const int*, const T*, T*, const int*);
  const auto gemm =
      reinterpret_cast<Gemm>(dlsym(RTLD_DEFAULT, sizeof(T) == 4 ? "sgemm_" : "dgemm_"));
  if (gemm == nullptr) return;

  // Ostraka allocates them, so that both sides have the same kind of pages.
  const auto ones = [&](std::int64_t rows, std::int64_t columns) {
    ostraka::AnyShardedView matrix("floor", mesh, {rows, columns}, "R", ostraka::element_type_of<T>,
                                   {.space = ostraka::Space::host});
    std::fill_n(static_cast<T*>(matrix.data()), rows * columns, T(1));
    return matrix;
  };
  const auto a = ones(size.m, size.k), b = ones(size.k, size.n), c = ones(size.m, size.n);
  T* const first = static_cast<T*>(c.data());
  T* const last = first + std::int64_t(size.m) * size.n;
  const Check check{[=] { std::fill(first, last, T(-1)); },
                    [=] { return std::count(first, last, T(size.k)) == last - first; }};
  race.add("gemm-floor", check, [=] {
    const T one = 1, zero = 0;
    gemm("N", "N", &size.n, &size.m, &size.k, &one, static_cast<T*>(b.data()), &size.n,
         static_cast<T*>(a.data()), &size.k, &zero, static_cast<T*>(c.data()), &size.n);
  });
}

template void add_gemm_floor<float>(Race&, const ostraka::Mesh&, GemmSize);
template void add_gemm_floor<double>(Race&, const ostraka::Mesh&, GemmSize);

std::vector<Timing> time_python_einsum(const std::string& rule, const std::string& dtype, int calls,
                                       const Extents& extents) {
  std::string arguments = "'" + rule + "' " + dtype + " " + std::to_string(calls);
  for (const auto& [label, extent] : extents) {
    arguments += std::string{' ', label, '='} + std::to_string(extent);
  }
  std::vector<Timing> timings;
  for (const bool keep_heap : {false, true}) {
    const std::vector<Timing> some = time_python("python_einsum.py", arguments, keep_heap);
    if (some.empty()) return {};
    timings.insert(timings.end(), some.begin(), some.end());
  }
  return timings;
}

}  // namespace bench
