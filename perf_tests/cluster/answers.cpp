// Whole jobs on all the simulated ranks, against serial answers. The argument is the number of
// ranks on which a checkpoint is loaded again.
#include <iostream>
#include <numeric>
#include <ostraka/ostraka.hpp>

#include "simulated.hpp"
#include "sparse_jobs.hpp"

namespace simulated {
namespace {

using namespace ostraka;
using Plane = ShardedView<double**, Kokkos::HostSpace>;
using Block = Kokkos::View<double**, Kokkos::HostSpace>;

Mesh squarest_mesh() {
  std::array<int, 2> sizes{};
  MPI_Dims_create(world_size(), 2, sizes.data());
  return {MPI_COMM_WORLD, MeshShape{sizes[0], sizes[1]}};
}

double pattern(std::int64_t i, std::int64_t j) { return double((i * 7 + j * j * 3) % 11) - 5; }

void require_near(const Plane& found, const std::function<double(int, int)>& expected,
                  const std::string& what) {
  for_each(found, [&](const double& value, std::int64_t i, std::int64_t j) {
    require(std::abs(value - expected(int(i), int(j))) < 1e-9, what + " is wrong");
  });
}

/// Solves (40 - the sum of the four neighbours) x = b, where b is made from a known x.
void conjugate_gradients(const Mesh& mesh) {
  const std::int64_t n = 2 * mesh.size(0) + 3, m = 3 * mesh.size(1) + 1;
  const char* const blocks = "S(0,balanced),S(1)";
  const HaloView<double**, Kokkos::HostSpace> p("p", mesh, {n, m}, blocks, {.corners = false});
  const HaloExchange exchange(p);
  const Plane x("x", mesh, {n, m}, blocks), r("r", mesh, {n, m}, blocks),
      q("q", mesh, {n, m}, blocks);
  const auto apply = [&](const Plane& result) {
    exchange(p);
    for_each(result, [&, cells = p.local()](double& value, std::int64_t i, std::int64_t j) {
      i -= p.offset(0), j -= p.offset(1);
      value =
          40 * cells(i, j) - cells(i - 1, j) - cells(i + 1, j) - cells(i, j - 1) - cells(i, j + 1);
    });
  };
  fill(p.interior(), &pattern);
  apply(r);
  redistribute(r, p.interior());
  for (double squared = dot(r, r).item(), step = 0; squared > 1e-18; ++step) {
    require(step < 15, "the solver does not converge");
    apply(q);
    const double alpha = squared / dot(p.interior(), q).item();
    add(p.interior(), 0, into(x, alpha, 1));
    add(q, 0, into(r, -alpha, 1));
    const double before = std::exchange(squared, dot(r, r).item());
    add(r, 0, into(p.interior(), 1, squared / before));
  }
  require_near(x, pattern, "the solution");
}

void product(const Mesh& mesh) {
  const int n = 2 * mesh.size(0) + 1, k = 3 * mesh.size(1) + 2;
  const Plane a("a", mesh, {n, k}, "S(0),S(1)"), b("b", mesh, {k, n}, "S(0),S(1)");
  const Plane c("c", mesh, {n, n}, "S(1),BC(0,2)");
  fill(a, &pattern), fill(b, &pattern);
  einsum("ik,kj->ij", a, b, into(c));
  require_near(
      c,
      [&](int i, int j) {
        double sum = 0;
        for (int l = 0; l < k; ++l) sum += pattern(i, l) * pattern(l, j);
        return sum;
      },
      "the product");
}

void restart(const Mesh& mesh, int fewer) {
  const Plane u("u", mesh, {world_size() + 7, 2 * mesh.size(1)}, "S(0),S(1)");
  fill(u, &pattern);
  save_checkpoint("answers", {u});
  std::vector<int> ranks(fewer);
  std::iota(ranks.begin(), ranks.end(), 0);
  const Mesh smaller(MPI_COMM_WORLD, "-1", ranks);
  require_near(load("answers", smaller, "S(0)"), pattern, "the checkpoint");
  require_near(load("answers", smaller, "R"), pattern, "the checkpoint in copies");
  require_near(redistribute(u, smaller, "BC(0,1)"), pattern, "the move to fewer ranks");
}

}  // namespace

void run(const std::vector<std::string>& arguments) {
  check_sparse_jobs();
  const Mesh mesh = squarest_mesh();
  const auto check = [&](const char* job, const std::function<void()>& work) {
    const std::int64_t before = mesh.traffic().messages;
    work();
    std::int64_t most = mesh.traffic().messages - before;
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    if (world_rank() != 0) return;
    std::cout << job << " is right; the busiest rank sent " << most << " messages of data"
              << std::endl;
  };
  check("the conjugate-gradient solve", [&] { conjugate_gradients(mesh); });
  check("the einsum", [&] { product(mesh); });
  check("the restart", [&] { restart(mesh, std::stoi(arguments.at(0))); });
}

}  // namespace simulated
