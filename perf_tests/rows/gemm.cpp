// A matrix product on two ranks, each of which lacks half of the second matrix.
#include <algorithm>
#include <ostraka/ops/einsum.hpp>
#include <ostraka/view/for_each.hpp>

#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "peers/einsum_peers.hpp"
#include "peers/peers.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace {

using Rows = ostraka::ShardedView<double**, Kokkos::LayoutRight, Kokkos::HostSpace>;

constexpr int extent = 2048;
constexpr int period = 11;

/// Small whole numbers that repeat along both dims, so that the product is exact and quick to
/// check.
struct Pattern {
  KOKKOS_INLINE_FUNCTION double operator()(Index i, Index j) const {
    return double((i * step + j * 7) % period - 5);
  }

  Index step;
};

constexpr Pattern pattern_of_a{3};
constexpr Pattern pattern_of_b{5};

bool is_the_product(const Rows& c) {
  double expected[period][period] = {};
  for (int i = 0; i < period; ++i) {
    for (int j = 0; j < period; ++j) {
      for (int k = 0; k < extent; ++k) expected[i][j] += pattern_of_a(i, k) * pattern_of_b(k, j);
    }
  }
  const auto map = c.index_map();
  const auto own = c.local();
  for (Index i = 0; i < extent / 2; ++i) {
    for (Index j = 0; j < extent; ++j) {
      if (own(i, j) != expected[map.global(0, i) % period][j % period]) return false;
    }
  }
  return true;
}

void run_gemm(const std::string& row, const Meshes& meshes) {
  const Rows a("a", meshes.node, {extent, extent}, "S(0)");
  const Rows b("b", meshes.node, {extent, extent}, "S(0)");
  const Rows c("c", meshes.node, {extent, extent}, "S(0)");
  ostraka::fill(a, pattern_of_a);
  ostraka::fill(b, pattern_of_b);
  const Check check{[&] { std::fill_n(c.data(), c.local().size(), 0.5); },
                    [&] { return is_the_product(c); }};

  const Exec exec;
  const ostraka::Einsum product("ik,kj->ij", a, b, ostraka::into(c));
  Race race;
  race.add("ostraka-ordinary", check, [&] { product(exec, a, b, ostraka::into(c)); });
  add_pdgemm(race, check, extent, a.data(), b.data(), c.data());
  add_gemm_floor<double>(race, meshes.node, {extent / 2, extent, extent});
  race.run(5);  // A call takes up to half a second.

  const Timing ours = race.best("ostraka-ordinary");
  judge(row, ours, race.best("gemm-floor"), within(1.1));
  judge(row, ours, race.best("pdgemm"), faster(1));
}

}  // namespace

std::vector<Row> gemm_rows() { return {{"gemm", run_gemm}}; }

}  // namespace bench
