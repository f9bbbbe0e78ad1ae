// Halo exchanges of a cube that is cut along one dim, and periodic along it.
#include <ostraka/view/halo_exchange.hpp>

#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "peers/halo_peers.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace {

using Cube = Kokkos::View<double***, Kokkos::LayoutRight, Kokkos::HostSpace>;

/// Numbers the interior and clears the ghost cells; or compares all cells with an exchange's
/// result.
bool visit_cells(const Cube& cube, const HaloProblem& halo, bool write) {
  const Index n = halo.extent;
  bool right = true;
  for (Index cell = 0; cell < static_cast<Index>(cube.size()); ++cell) {
    Index number = 0;
    Index rest = cell;
    bool has_value = true;
    for (int d = 2; d >= 0; --d) {
      Index i = rest % cube.extent_int(d) - halo.width;
      rest /= cube.extent_int(d);
      if (i < 0 || i >= halo.own(d)) has_value = has_value && d == halo.cut && !write;
      if (d == halo.cut) i = (i + world_rank() * halo.own(d) + n) % n;
      number = number * n + i;
    }
    const double value = has_value ? static_cast<double>(number) : -1;
    if (write) cube.data()[cell] = value;
    right = right && cube.data()[cell] == value;
  }
  return right;
}

Check halo_check(const Cube& cube, const HaloProblem& halo) {
  return {[=] { visit_cells(cube, halo, true); }, [=] { return visit_cells(cube, halo, false); }};
}

void run_halo(const std::string& row, const Meshes& meshes, const HaloProblem& problem, int calls,
              Target target, Target wrapped_target) {
  ostraka::Halo halo{.widths = {problem.width}, .periodic = {false, false, false}};
  halo.periodic[problem.cut] = true;
  const ostraka::Shape shape{problem.extent, problem.extent, problem.extent};
  const ostraka::PlacementSpec placements{ostraka::Shard(problem.cut)};
  const ostraka::HaloView<double***, Kokkos::LayoutRight, Kokkos::HostSpace> u(
      "u", meshes.node, shape, placements, halo);
  const decltype(u) shared("shared", meshes.node, shape, placements, halo, ostraka::NodeShared{});
  const Cube cube = u.local();
  const Check check = halo_check(cube, problem), shared_check = halo_check(shared.local(), problem);
  check.prepare();
  shared_check.prepare();

  Race race(calls);
  const auto add = [&](const std::string& name, const Check& its_check, const auto& view) {
    race.add(name, its_check, [view, exec = Exec(), exchange = ostraka::HaloExchange(view)] {
      exchange(exec, view);
    });
  };
  add("ostraka-ordinary", check, u);
  add("ostraka-wrapped", check, ostraka::wrap(cube, meshes.node, placements, shape, halo));
  add("ostraka-node-shared", shared_check, shared);
  add("ostraka-mpi-only", check, ostraka::wrap(cube, meshes.mpi_only, placements, shape, halo));
  add_halo_peers(race, check, problem, cube.data());
  race.run();

  judge(row, race.best("ostraka-ordinary"), race.best("mpi"), target);
  judge(row, race.best("ostraka-wrapped"), race.best("mpi"), wrapped_target);
  for (const char* other : {"ostraka-node-shared", "ostraka-mpi-only"}) {
    judge(row, race.best(other), race.best("mpi"), {Target::Kind::none});
  }
  print_peers(row, race);
}

Row halo_row(const std::string& name, const HaloProblem& problem, int calls, Target target,
             Target wrapped_target) {
  return {name, [=](const std::string& row, const Meshes& meshes) {
            run_halo(row, meshes, problem, calls, target, wrapped_target);
          }};
}

}  // namespace

std::vector<Row> halo_rows() {
  return {halo_row("halo-slowest", {256, 2, 0}, 20, faster(1.5), faster(1.2)),
          halo_row("halo-fastest", {256, 2, 2}, 5, faster(1.2), faster(1.2)),
          halo_row("halo-small", {32, 1, 0}, 300, within(1.2), within(1.2)),
          halo_row("halo-small-z", {32, 1, 2}, 300, within(1.2), within(1.2))};
}

}  // namespace bench
