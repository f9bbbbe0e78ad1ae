// Elementwise operations and reductions of floats, beside hand-written kernels and PyTorch.
#include <algorithm>
#include <cmath>
#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/reductions.hpp>
#include <ostraka/view/for_each.hpp>

#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "peers/native_kernels.hpp"
#include "peers/python.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace operations {
namespace {

using Floats = ostraka::ShardedView<float**, Kokkos::LayoutRight, Kokkos::HostSpace>;
using FloatRow = ostraka::ShardedView<float*, Kokkos::LayoutRight, Kokkos::HostSpace>;
constexpr Index side = 4096;

/// From -4 to 4 in eighths, so that sums are exact.
KOKKOS_INLINE_FUNCTION float element(Index i, Index j) {
  return float((i * 7 + j * 13) % 65 - 32) / 8;
}

struct Elements {
  KOKKOS_FUNCTION float operator()(Index i, Index j = 1) const { return element(i, j); }
};

Floats matrix(const ostraka::Mesh& mesh, const std::string& placement, Index extent = side) {
  const Floats view("matrix", mesh, {extent, extent}, placement);
  ostraka::fill(view, Elements());
  return view;
}

FloatPiece piece_of(const Floats& view) {
  return {view.data(), view.local_extent(0), view.local_extent(1)};
}

/// For a result that is cut along dim 0, or not at all. `expected` takes global indices.
template <class Expected>
Check equals(const ostraka::AnyShardedView& result, Expected expected, double tolerance = 0) {
  auto* const data = static_cast<float*>(result.data());
  const Index rows = result.local_extent(0), columns = result.dims() > 1 ? result.extent(1) : 1;
  return {[=] { std::fill_n(data, rows * columns, NAN); },
          [=, map = result.index_map()] {
            for (Index k = 0; k < rows * columns; ++k) {
              const double value = expected(map.global(0, k / columns), k % columns);
              if (!(std::abs(data[k] - value) <= tolerance * std::abs(value))) return false;
            }
            return true;
          }};
}

/// Each rank runs its own Python, as each runs its own piece, and the slower counts.
Timing best_python(const std::string& operation, const Floats& view) {
  const std::string arguments = operation + " " + std::to_string(view.local_extent(0)) + " " +
                                std::to_string(view.local_extent(1));
  const std::vector<Timing> all = time_python("python_operations.py", arguments, true);
  Timing best = all.empty() ? Timing() : *std::ranges::min_element(all, {}, &Timing::seconds);
  MPI_Allreduce(MPI_IN_PLACE, &best.seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return best;
}

void add_row(const std::string& name, const Meshes& meshes) {
  const Floats a = matrix(meshes.node, "S(0)"), c = matrix(meshes.node, "S(0)");
  const FloatRow row("row", meshes.node, {side}, "R");
  ostraka::fill(row, Elements());
  const Check check = equals(c, [](Index i, Index j) { return element(i, j) + element(j, 1); });
  Race race;
  race.add("ostraka", check, [&, exec = Exec()] { ostraka::add(exec, a, row, ostraka::into(c)); });
  race.add("kokkos-native", check, [&] { native_add_row(piece_of(a), row.data(), c.data()); });
  race.run();
  judge(name, race.best("ostraka"), race.best("kokkos"), within(1.1));
}

Row sum_row(const std::string& name, int dim, bool is_cut) {
  return {name, [=](const std::string& row, const Meshes& meshes) {
            const Floats a = matrix(meshes.node, (dim == 0) == is_cut ? "S(0)" : "S(1)");
            const FloatRow sums("sums", meshes.node, {side}, is_cut ? "R" : "S(0)");
            const Check check = equals(sums, [dim](Index i, Index) {
              double total = 0;
              for (Index k = 0; k < side; ++k) total += dim == 0 ? element(k, i) : element(i, k);
              return total;
            });
            Race race;
            race.add("ostraka", check,
                     [&, exec = Exec()] { ostraka::sum(exec, a, dim, ostraka::into(sums)); });
            race.add("kokkos-native", check, [&] {
              native_sum(piece_of(a), dim, sums.data());
              if (!is_cut) return;
              MPI_Allreduce(MPI_IN_PLACE, sums.data(), side, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
            });
            race.run();
            judge(row, race.best("ostraka"), race.best("kokkos"), within(1.1));
          }};
}

void gelu_row(const std::string& name, const Meshes& meshes) {
  const Floats a = matrix(meshes.node, "S(0)"), c = matrix(meshes.node, "S(0)");
  const auto expected = [](Index i, Index j) {
    return element(i, j) * std::erfc(-element(i, j) / M_SQRT2) / 2;
  };
  Race race;
  race.add("ostraka", equals(c, expected, 1e-6),
           [&, exec = Exec()] { ostraka::gelu(exec, a, ostraka::into(c)); });
  race.run();
  judge(name, race.best("ostraka"), best_python("gelu", a), faster(1));
}

void softmax_row(const std::string& name, const Meshes& meshes) {
  const Floats a = matrix(meshes.node, "S(0)"), c = matrix(meshes.node, "S(0)");
  std::vector<double> totals(side);
  for (Index i = 0; i < side; ++i) {
    for (Index j = 0; j < side; ++j) totals[i] += std::exp(element(i, j));
  }
  const auto expected = [&](Index i, Index j) { return std::exp(element(i, j)) / totals[i]; };
  Race race;
  race.add("ostraka", equals(c, expected, 2e-6),
           [&, exec = Exec()] { ostraka::softmax(exec, a, 1, ostraka::into(c)); });
  race.run();
  judge(name, race.best("ostraka"), best_python("softmax", a), faster(1));
}

/// It allocates its result, as DTensor does.
void eager_add_row(const std::string& name, const Meshes& meshes) {
  const Floats a = matrix(meshes.node, "S(0)", 16), b = matrix(meshes.node, "S(0)", 16);
  Floats c;
  const auto twice = [](Index i, Index j) { return 2 * element(i, j); };
  Race race(1000);
  race.add("ostraka", {[&] { c = {}; }, [&] { return equals(c, twice).correct(); }},
           [&] { c = a + b; });
  race.run();
  judge(name, race.best("ostraka"), best_python("eager-add", a), faster(10));
}

}  // namespace
}  // namespace operations

std::vector<Row> operation_rows() {
  using namespace operations;
  return {{"add-row", add_row},      sum_row("sum0", 0, false),    sum_row("sum0-cut", 0, true),
          sum_row("sum1", 1, false), sum_row("sum1-cut", 1, true), {"gelu", gelu_row},
          {"softmax", softmax_row},  {"eager-add", eager_add_row}};
}

}  // namespace bench
