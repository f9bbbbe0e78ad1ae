// The planners count the busiest rank's time and memory.
#include <support/test.hpp>

#include "dense.hpp"

namespace ostraka::test {
namespace {

/// Devices are so quick that small tensors would not repay a move.
constexpr Settings slow_everywhere{.cost_model = {.device_flops = CostModel().host_flops}};

std::int64_t largest_piece(const Sharding& sharding) {
  std::int64_t most = 0;
  for (int rank = 0; rank < sharding.mesh_shape().size(); ++rank) {
    const Indices shape = sharding.local_shape(rank);
    most = std::max(
        most, std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
  }
  return most;
}

bool is_even(const Sharding& sharding) {
  return largest_piece(sharding) * sharding.mesh_shape().size() < 2 * sharding.elements();
}

}  // namespace

TEST_CASE("a result that would be far above a rank's share is cut") {
  const Sharding amplitudes("8,8", {40, 40, 400, 400}, "S(0),S(1)");
  const EinsumPreview outer("ijab,ijcd->abcd", {amplitudes, amplitudes}, element_type_of<double>);
  CHECK(outer.cost().peak_bytes < 3.4e9);
  CHECK_THAT(outer.explain(),
             ContainsSubstring("3.2") &&
                 ContainsSubstring("GB of memory at the peak\nlopsided: no step\n"));
  CHECK(outer.explain().starts_with("busiest rank: "));

  const auto product = [](const MeshShape& mesh, std::int64_t m, std::int64_t k, std::int64_t n) {
    return EinsumPreview("ik,kj->ij", {{mesh, {m, k}, "S(1)"}, {mesh, {k, n}, "S(0)"}},
                         element_type_of<float>)
        .result();
  };
  CHECK(is_even(product("256", 65536, 65536, 65536)));
  CHECK(product("8", 8192, 16384, 4096).has_partial());  // A row-parallel layer.

  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  const Dense a = numbered({2, 4, 15, 15}, 0);
  const AnyShardedView t = spread(a, mesh, "S(0),S(1)");
  const AnyShardedView cut = einsum("ijab,ijcd->abcd", t, t);
  CHECK(is_even(cut.sharding()));
  CHECK(relative_error(collect(cut), reference_einsum("ijab,ijcd->abcd", {a, a})) == 0);
  const ExplicitRedistribution guard;
  CHECK(to_string(einsum("ijab,ijcd->abcd", t, t).sharding().placements()) == "P(sum),P(sum)");
}

TEST_CASE("terms that are too large are reduced as they are made, also those of an intermediate") {
  const WithSettings settings({.workspace_bytes = 16 << 10});
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const std::vector values{numbered({200, 160}, 0), numbered({160, 200}, 1), numbered({200, 3}, 2)};
  const std::vector operands{spread(values[0], mesh, "S(1)"), spread(values[1], mesh, "P"),
                             spread(values[2], mesh, "R")};
  const Dense square = reference_einsum("ik,kj->ij", {values[0], values[1]});
  CHECK(relative_error(collect(einsum("ik,kj,jl->il", operands, EinsumOptions{{{0, 1}, {0, 1}}})),
                       reference_einsum("ij,jl->il", {square, values[2]})) == 0);
}

TEST_CASE("ranks that would idle get work, unless a guard forbids the move") {
  const WithSettings settings(slow_everywhere);
  const Mesh mesh(MPI_COMM_WORLD, "4");
  // The occupied orbitals of integrals that are cut by rows all lie on rank 0.
  const AnyShardedView integrals = spread(numbered({32, 8, 16, 16}, 0), mesh, "S(0)");
  const AnyShardedView occupied = slice(integrals, 0, 0, 8),
                       virtuals = spread(numbered({16, 16, 16, 16}, 1), mesh, "R");
  const AnyShardedView shared = einsum("ijab,abcd->ijcd", occupied, virtuals);
  CHECK(is_even(shared.sharding()));

  const AnyShardedView batch = spread(numbered({64, 8, 8, 16, 16}, 2), mesh, GENERATE("S(0)", "R"));
  const AnyShardedView sum = batch + occupied;
  CHECK(sum.sharding() == batch.sharding());
  CHECK(is_even((occupied * spread(numbered({64, 1, 1, 1, 1}, 3), mesh, "R")).sharding()));
  CHECK(exp(occupied).sharding() == occupied.sharding());  // One pass does not repay a move.

  Graph graph;
  const Value sliced = slice(graph.input<double>("integrals", {32, 8, 16, 16}), 0, 0, 8);
  graph.output(
      "t",
      einsum("ijab,abcd->ijcd", sliced, graph.input<double>("virtuals", {16, 16, 16, 16})) * 2);
  const Program program = compile(graph, mesh, {{"integrals", integrals}, {"virtuals", virtuals}});
  CHECK(is_even(program["t"].sharding()));
  CHECK_THAT(program.explain(), ContainsSubstring("of memory at the peak\nlopsided: no step\n"));

  const ExplicitRedistribution guard;
  const Einsum stays("ijab,abcd->ijcd", occupied, virtuals);
  CHECK_THAT(stays.explain(),
             ContainsSubstring("lopsided: step 1, where a rank does 4.0 times its share"));
  CHECK_THAT(compile(graph, mesh, {{"integrals", integrals}, {"virtuals", virtuals}}).explain(),
             ContainsSubstring("lopsided: %3 = einsum"));
  const AnyShardedView unmoved = einsum("ijab,abcd->ijcd", occupied, virtuals);
  CHECK(largest_piece(unmoved.sharding()) == unmoved.sharding().elements());
  CHECK(relative_error(collect(unmoved), collect(shared)) == 0);
}

TEST_CASE("a failed allocation names the sharding, and placements that take less") {
  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  constexpr std::int64_t n = 1 << 28;
  const std::string copies = thrown<Error>([&] { ShardedView<float**>("u", mesh, {n, n}, "R"); });
  CHECK_THAT(copies,
             ContainsSubstring(
                 "as R,R on mesh 2,2; make it \"S(0),S(0)\", of which a rank holds 72.1 PB"));
  CHECK_THAT(thrown<Error>([&] {
               ShardedView<float**>("u", mesh, {n, n}, "S(0),S(1)");
             }),
             ContainsSubstring("use more ranks"));
  const AnyShardedView huge = expand(ShardedView<float>("one", mesh, {}, "R"), {n, n});
  CHECK_THAT(thrown<Error>([&] { exp(huge); }),
             ContainsSubstring("into(...) a View that is \"S(0),S(0)\""));

  Graph graph;
  graph.output("total", sum(graph.name("wide", exp(graph.ones({n, n}, element_type_of<float>)))));
  CHECK_THAT(thrown<Error>([&] { compile(graph, mesh); }),
             ContainsSubstring("largest value is wide, f32 (268435456, 268435456) as R,R"));
}

}  // namespace ostraka::test
