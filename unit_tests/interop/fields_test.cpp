// Loops and reductions over several fields, and ghosted pieces that a code has split itself.
#include <ostraka/ostraka.hpp>
#include <support/random_sharding.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

namespace ostraka::test {

struct NumberBoth {
  KOKKOS_FUNCTION void operator()(double& a, int& b, std::int64_t i, std::int64_t j) const {
    a = double(100 * i + j);
    b = int((7 * i + 3 * j) % 11);
  }
};

/// A sum, and the first place of the largest.
struct Tally {
  double sum = 0;
  int largest = -1;
  std::int64_t place = 0;
};

struct TallyOne {
  KOKKOS_FUNCTION Tally operator()(double a, int b, std::int64_t i, std::int64_t j) const {
    return {a, b, 100 * i + j};
  }
};

struct JoinTallies {
  KOKKOS_FUNCTION Tally operator()(const Tally& a, const Tally& b) const {
    const Tally& best =
        a.largest > b.largest || (a.largest == b.largest && a.place < b.place) ? a : b;
    return {a.sum + b.sum, best.largest, best.place};
  }
};

TEST_CASE("several fields share a loop, and a reduction counts each element once", "[property]") {
  RandomShardings random(test_seed());
  for (int round = 0; round < test_rounds(20); ++round) {
    const int members = random.between(std::max(1, world_size() - 1), world_size());
    const Mesh mesh(MPI_COMM_WORLD, random.mesh(members), random.rank_list(members, world_size()));
    const std::int64_t rows = random.between(0, 40), columns = random.between(1, 50);
    const Sharding sharding = random.sharding(mesh.shape(), {rows, columns});
    INFO(sharding);
    const ShardedView<double**, Kokkos::LayoutRight> a("a", mesh, {rows, columns}, sharding);
    const ShardedView<int**, Kokkos::LayoutLeft> b("b", mesh, {rows, columns}, sharding);
    for_each(a, b, NumberBoth());
    Tally expected;
    for (std::int64_t k = 0; k < rows * columns && mesh.contains_me(); ++k) {
      const std::int64_t i = k / columns, j = k % columns;
      expected =
          JoinTallies()(expected, {double(100 * i + j), int((7 * i + 3 * j) % 11), 100 * i + j});
    }
    CHECK(sum(a).item() == expected.sum);
    const Tally found = transform_reduce(Tally(), JoinTallies(), a, b, TallyOne());
    CHECK(std::tie(found.sum, found.largest, found.place) ==
          std::tie(expected.sum, expected.largest, expected.place));
  }
}

TEST_CASE("fields that are cut differently, or are terms, share no loop") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const ShardedView<double**> a("a", mesh, {8, 8}, "S(0)"), sums("sums", mesh, {8, 8}, "P");
  const ShardedView<int**> b("b", mesh, {8, 8}, "S(1)"), counts("counts", mesh, {8, 8}, "P");
  CHECK_THAT(thrown<ShardingError>([&] { for_each(a, b, NumberBoth()); }),
             ContainsSubstring("redistribute it first"));
  CHECK_THAT(thrown<ShardingError>([&] { for_each(terms(sums), counts, NumberBoth()); }),
             ContainsSubstring("terms"));
  for_each(terms(sums), terms(counts), NumberBoth());
  CHECK(max(sums).item() == 4 * 707);
}

TEST_CASE("from_local takes pieces of a code's own sizes, with their ghost cells") {
  const Mesh mesh(MPI_COMM_WORLD, "3", {2, 0, 3});
  const Halo halo{.widths = {{1, 2}, 0}, .periodic = {true}};
  const int own = mesh.rank() == 1 ? 5 : 2, first = mesh.rank() == 0 ? 0 : mesh.rank() == 1 ? 2 : 7;
  const Kokkos::View<int**, Kokkos::HostSpace> cells("cells", own + 3, 2),
      thin("thin", mesh.rank() == 1 ? 2 : 5, 2);
  for (int i = 0; i < own; ++i) cells(i + 1, 1) = first + i;
  const auto u = from_local(cells, mesh, "S(0)", halo);
  HaloExchange{u}(u);
  const Kokkos::View<int* [2], Kokkos::HostSpace> pairs("pairs", own + 3);
  CHECK(from_local(pairs, mesh, "S(0)", halo).interior().extent(0) == (mesh.contains_me() ? 9 : 0));
  const ShardedView<int**, Kokkos::HostSpace> twin("twin", mesh, {9, 2}, "S(0,sizes=[2,5,2])");
  for_each(twin, u.interior(), [](int& to, int from, std::int64_t, std::int64_t) { to = from; });
  CHECK(sum(twin).item() == (mesh.contains_me() ? 36 : 0));
  if (!mesh.contains_me()) return;
  CHECK(to_string(u.interior().sharding().placements()) == "S(0,sizes=[2,5,2])");
  for (int i = 0; i < own + 3; ++i) CHECK(cells(i, 1) == (first + i + 8) % 9);
  CHECK_THAT(thrown<ShardingError>([&] { from_local(thin, mesh, "S(0)", halo); }),
             ContainsSubstring("shorter than its 3 ghost cells"));
}

}  // namespace ostraka::test
