// Three terms of the doubles equations of coupled-cluster theory, and the energy that they give, on
// made-up integrals. It checks them against the same code on one rank. Run it on an even number of
// ranks.
#include <cmath>
#include <iostream>
#include <ostraka/ostraka.hpp>

namespace {

using Tensor = ostraka::ShardedView<double****>;

constexpr int64_t occupied = 6;   // i, j, k, l
constexpr int64_t virtuals = 19;  // a, b, c, d

Tensor made_up(const char* name, const ostraka::Mesh& mesh, const ostraka::Shape& shape) {
  const Tensor tensor(name, mesh, shape, "S(0),S(1)");
  ostraka::fill(
      tensor, KOKKOS_LAMBDA(int64_t p, int64_t q, int64_t r, int64_t s) {
        return double((3 * p + 5 * q + 7 * r + s) % 11 - 4) / double(20 + p + q + r + s);
      });
  return tensor;
}

double energy(const ostraka::Mesh& mesh, bool explain) {
  using ostraka::einsum;
  using ostraka::into;
  const Tensor t = made_up("t", mesh, {virtuals, virtuals, occupied, occupied});
  const Tensor vvvv = made_up("vvvv", mesh, {virtuals, virtuals, virtuals, virtuals});
  const Tensor ovvo = made_up("ovvo", mesh, {occupied, virtuals, virtuals, occupied});
  const Tensor oovv = made_up("oovv", mesh, {occupied, occupied, virtuals, virtuals});
  const Tensor residual("residual", mesh, {virtuals, virtuals, occupied, occupied}, "S(0),S(1)");

  // The largest tensor stays where it is, and the amplitudes come to it.
  einsum("abcd,cdij->abij", vvvv, t, into(residual, 0.5));
  einsum("kbcj,acik->abij", ovvo, t, into(residual, 1, 1));
  // An iteration would make its plans once. With three operands, the planner also picks the order.
  const ostraka::Einsum quadratic("klcd,cdij,abkl->abij", oovv, t, t, into(residual));
  quadratic(oovv, t, t, into(residual, 0.25, 1));
  if (explain) std::cout << quadratic.explain();

  return einsum("ijab,abij->", oovv, residual).item() / 4;
}

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "x=2,y=-1");
  const double together = energy(mesh, mesh.rank() == 0);
  const double alone = energy(ostraka::Mesh(MPI_COMM_SELF, "x=1,y=1"), false);
  if (mesh.rank() == 0) {
    std::cout << "The energy is " << together << " on " << mesh.size() << " ranks, and " << alone
              << " on one.\n";
  }
  return std::abs(together - alone) <= 1e-12 * std::abs(alone) ? 0 : 1;
}
