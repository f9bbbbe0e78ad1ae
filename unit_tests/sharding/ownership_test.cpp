#include <algorithm>
#include <ostraka/sharding/detail/cut.hpp>
#include <ostraka/sharding/sharding.hpp>
#include <support/random_sharding.hpp>
#include <support/test.hpp>
#include <support/vectors.hpp>
#include <type_traits>

using namespace ostraka;
using test::Indices;

namespace {

static_assert(std::is_trivially_copyable_v<detail::Cut>);

constexpr std::int64_t power(int exponent) { return std::int64_t{1} << exponent; }

Indices indices_of(const Sharding& sharding, int rank, int dim) {
  Indices indices;
  for (const Run& run : sharding.runs(rank, dim)) {
    for (std::int64_t i = 0; i < run.length * run.count; ++i) {
      indices.push_back(run.start + i / run.length * run.stride + i % run.length);
    }
  }
  return indices;
}

std::vector<Indices> pieces(const char* mesh, int extent, const char* placements) {
  const Sharding sharding(mesh, {extent}, placements);
  std::vector<Indices> result(sharding.mesh_shape().size());
  for (int rank = 0; rank < std::ssize(result); ++rank)
    result[rank] = indices_of(sharding, rank, 0);
  return result;
}

/// The global indices that the cuts accept, if they number them in order and map them back.
Indices indices_by_cuts(const Sharding& sharding, int rank, int dim) {
  const std::vector<detail::Cut> cuts = detail::cuts(sharding, rank, dim);
  Indices indices;
  for (std::int64_t global = 0; global < sharding.global_shape()[dim]; ++global) {
    std::int64_t index = global;
    for (const detail::Cut& cut : cuts) index = cut.from_parent(index);
    if (index < 0) continue;
    if (index != std::ssize(indices)) return {-1};
    for (auto cut = cuts.rbegin(); cut != cuts.rend(); ++cut) index = cut->to_parent(index);
    indices.push_back(index);
  }
  return indices;
}

}  // namespace

TEST_CASE("layout.jsonl", "[conformance]") {
  for (const auto& line : test::read_vectors("layout.jsonl")) {
    const Sharding sharding(MeshShape(line["mesh"].get<Indices>()), line["shape"].get<Indices>(),
                            line["placements"].get<std::string>());
    for (int rank = 0; rank < sharding.mesh_shape().size(); ++rank) {
      INFO(sharding << ", rank " << rank);
      const auto& expected = line["ranks"].at(rank);
      CHECK(sharding.local_shape(rank) == expected["shape"].get<Indices>());
      CHECK(sharding.global_offset(rank) == expected["offset"].get<Indices>());
      for (int dim = 0; dim < sharding.dims(); ++dim) {
        CHECK(indices_of(sharding, rank, dim) == expected["indices"].at(dim).get<Indices>());
      }
    }
  }
}

TEST_CASE("ownership that other systems got wrong") {
  using Pieces = std::vector<Indices>;
  CHECK(pieces("4", 5, "S(0)") == Pieces{{0, 1}, {2, 3}, {4}, {}});
  CHECK(Sharding("4", {5}, "S(0)").global_offset(3) == Indices{5});
  CHECK(pieces("2", 5, "SS(0,2)") == Pieces{{0, 1, 3}, {2, 4}});
  CHECK(pieces("3", 10, "BC(0,2,first=1)") == Pieces{{4, 5}, {0, 1, 6, 7}, {2, 3, 8, 9}});
  CHECK(pieces("2x2", 7, "S(0),S(0,sizes=[1,3,0,3])") == Pieces{{0}, {1, 2, 3}, {}, {4, 5, 6}});
}

TEST_CASE("random shardings agree with the reference") {
  test::RandomShardings random(2);
  for (int i = 0; i < 3000; ++i) {
    const MeshShape mesh = random.mesh(2 * random.between(1, 12), 5);
    const Indices shape = i % 2 == 0 ? random.shape(1, 200) : random.shape(3, 12);
    const Sharding sharding = random.sharding(mesh, shape, random.op());
    INFO(sharding);
    Indices element(shape.size());
    for (std::size_t dim = 0; dim < shape.size(); ++dim) {
      element[dim] = shape[dim] * random.between(0, 99) / 100;
    }
    std::vector<Indices> local_shapes;
    std::vector<int> owners;
    for (int rank = 0; rank < mesh.size(); ++rank) {
      bool owns = true;
      local_shapes.push_back(sharding.local_shape(rank));
      for (int dim = 0; dim < sharding.dims(); ++dim) {
        const Indices expected = test::reference_indices(sharding, rank, dim);
        REQUIRE(indices_of(sharding, rank, dim) == expected);
        REQUIRE(indices_by_cuts(sharding, rank, dim) == expected);
        REQUIRE(local_shapes[rank][dim] == std::ssize(expected));
        REQUIRE(sharding.global_offset(rank)[dim] == (expected.empty() ? shape[dim] : expected[0]));
        owns = owns && std::count(expected.begin(), expected.end(), element[dim]) > 0;
      }
      if (owns) owners.push_back(rank);
    }
    if (sharding.elements() > 0) REQUIRE(sharding.owners(element) == owners);
    REQUIRE(sharding_from_pieces(mesh, sharding.placements(), local_shapes) == sharding);
  }
}

TEST_CASE("the global shape comes from uneven pieces") {
  CHECK(sharding_from_pieces("4", "S(0)", {{3, 2}, {3, 2}, {3, 2}, {1, 2}}) ==
        Sharding("4", {10, 2}, "S(0)"));
  const Sharding widths = sharding_from_pieces("4", "S(1)", {{1, 2}, {1, 3}, {1, 4}, {1, 5}});
  CHECK(widths == Sharding("4", {1, 14}, "S(1,sizes=[2,3,4,5])"));
  CHECK(widths.global_offset(3) == Indices{0, 9});
  CHECK(sharding_from_pieces("2,2", "S(0),S(0)", {{1}, {3}, {0}, {3}}) ==
        Sharding("2,2", {7}, "S(0),S(0,sizes=[1,3,0,3])"));
  CHECK(sharding_from_pieces("2,2", "S(0),BC(0,1)", {{1}, {0}, {3}, {3}}) ==
        Sharding("2,2", {7}, "S(0,sizes=[1,6]),BC(0,1)"));

  CHECK_THROWS_WITH(sharding_from_pieces("3", "S(0)", {{3, 3}, {3, 2}, {1, 2}}),
                    ContainsSubstring("piece of rank 0 has shape (3, 3)"));
  CHECK_THROWS_WITH(sharding_from_pieces("3", "S(0)", {{3}, {3}, {1, 2}}),
                    ContainsSubstring("piece of rank 2"));
  CHECK_THROWS_WITH(sharding_from_pieces("2,2", "S(0),R", {{3}, {3}, {1}, {2}}),
                    ContainsSubstring("piece of rank 3"));
  CHECK_THROWS_AS(sharding_from_pieces("2", "BC(0,1)", {{1}, {3}}), ShardingError);
  CHECK_THROWS_AS(sharding_from_pieces("2", "S(0)", {{1}}), ShardingError);
  CHECK_THROWS_AS(sharding_from_pieces("2", "S(0)", {{power(62)}, {power(62)}}), ShardingError);
  CHECK_THROWS_AS(sharding_from_pieces("2", Sharding("2", {4}, "S(0)"), {{1}, {3}}), ShardingError);
}

TEST_CASE("strides keep the order of the dims") {
  const Sharding sharding("2", {4, 8, 4}, "S(2)");
  CHECK(sharding.local_strides(0, {32, 1, 8}) == Indices{16, 1, 8});
  CHECK(sharding.global_strides(0, {16, 1, 8}) == Indices{32, 1, 8});
  CHECK(sharding.local_strides(1, {0, 4, 1}) == Indices{0, 2, 1});
  const Sharding uneven("2", {4, 3}, "S(1)");
  CHECK(uneven.local_strides(1, {3, 1}) == Indices{1, 1});
  CHECK(uneven.global_strides(1, {1, 1}) == Indices{3, 1});
  CHECK(uneven.global_strides(1, {1, 4}) == Indices{1, 4});
  CHECK_THROWS_AS(uneven.local_strides(0, {1}), ShardingError);
}

TEST_CASE("limits") {
  CHECK_THROWS_AS(Sharding("2", {1, 1, 1, 1, 1, 1, 1, 1, 1}, "R"), ShardingError);
  CHECK_THROWS_AS(Sharding("2", {-1}, "R"), ShardingError);
  CHECK_THROWS_AS(Sharding("2", {0, power(40), power(40)}, "R"), ShardingError);
  const Sharding largest("2", {power(59), 0}, "R");
  CHECK_NOTHROW(largest.check_bytes(8));
  CHECK_THROWS_AS(largest.check_bytes(9), ShardingError);
  CHECK_THROWS_AS(largest.local_shape(2), ShardingError);
  CHECK_THROWS_AS(largest.runs(0, 2), ShardingError);
  CHECK_THROWS_AS(largest.owners({0, 0}), ShardingError);

  CHECK_THROWS_WITH(Sharding("2,2", {power(40)}, "BC(0,3),BC(0,2)"),
                    ContainsSubstring("2^20 runs"));
  CHECK(Sharding("2,2", {power(40)}, "BC(0,4),BC(0,2)").runs(3, 0) ==
        std::vector<Run>{{6, 2, 8, power(37)}});
  const Sharding dealt({max_ranks}, {power(62)}, "BC(0,1,first=1)");
  CHECK(dealt.local_shape(max_ranks - 1) == Indices{power(38)});
  CHECK(dealt.owners({power(62) - 1}) == std::vector<int>{0});
  CHECK(pieces("2", 3, "BC(0,9223372036854775807,first=1)") == std::vector<Indices>{{}, {0, 1, 2}});
  CHECK(pieces("2", 3, "SS(0,9223372036854775807)") == std::vector<Indices>{{0, 1, 2}, {}});
}
