#include <cmath>
#include <limits>

#include "typed_helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

struct Twice {
  KOKKOS_INLINE_FUNCTION void operator()(double& element, std::int64_t /*i*/) const {
    element *= 2;
  }
};

/// The value after a move from `From` to `To` that is `P` at both ends.
template <class From, class To>
double converted_sum(const Mesh& mesh, const std::array<double, 4>& parts, Strategy strategy) {
  const HostVector<From> source("source", mesh, {1}, "P,P");
  fill(terms(source), From(parts[mesh.rank()]));
  const HostVector<To> target("target", mesh, {1}, GENERATE("P,P", "P,R", "P(avg),S(0)"));
  redistribute(source, target, {strategy});
  return target.template item<double>();
}

}  // namespace

TEST_CASE("fill and for_each refuse a P on every rank, and write nothing") {
  const Mesh mesh(MPI_COMM_WORLD, "x=3,y=1", {3, 0, 1});
  const HostVector<double> u("u", mesh, {2}, GENERATE("P,R", "S(0),P", "P(max),R", "P(avg),P"));
  for (const std::string& message :
       {thrown<ShardingError>([&] { fill(u, 2); }),
        thrown<ShardingError>([&] { fill(HostExec(), u, Numbering{2}); }),
        thrown<ShardingError>([&] { for_each(u, Twice{}); })}) {
    CHECK_THAT(message, ContainsSubstring("'u'") && ContainsSubstring("terms(u)") &&
                            ContainsSubstring("redistribute(u, \""));
  }
  CHECK(is_numbered(u, 0));

  const HaloView<double*, Kokkos::HostSpace> padded("u", mesh, {2}, "P,R", {});
  CHECK_THROWS_AS(fill(padded.interior(), 2), ShardingError);
}

TEST_CASE("terms lets fill and for_each act on each term, through that handle alone") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HostVector<double> u("u", mesh, {1}, "P");
  const HostVector<double> each = terms(AnyShardedView(u));
  CHECK(each.data() == u.data());
  fill(each, 1 + world_rank());
  for_each(terms(u), Twice{});
  CHECK(u.item() == 20);
  CHECK(each.item() == 20);
  CHECK_THROWS_AS(fill(u, 1), ShardingError);
  CHECK_THROWS_AS(fill(redistribute(each, "P"), 1), ShardingError);
}

TEST_CASE("a P can be filled with its reduction's identity") {
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  const auto filled = [&]<class T>(const char* placements, T constant) {
    const HostVector<T> u("u", mesh, {1}, placements);
    fill(terms(u), 7);
    fill(u, constant);
    return u.item();
  };
  CHECK(filled("P,P(avg)", 0.0) == 0);
  CHECK(filled("P,R", -0.0F) == 0);
  CHECK(filled("P(prod),P(prod)", Kokkos::complex<float>(1)) == Kokkos::complex<float>(1));
  CHECK(filled("P(max),R", float16(-INFINITY)) == -INFINITY);
  CHECK(filled("P(max),R", std::numeric_limits<int>::min()) == std::numeric_limits<int>::min());
  CHECK(filled("P(min),R", std::numeric_limits<float>::max()) == std::numeric_limits<float>::max());
  CHECK_THROWS_AS(filled("P(prod),R", 0.0), ShardingError);
  CHECK_THROWS_AS(filled("P(min),R", -INFINITY), ShardingError);
  CHECK_THROWS_AS(filled("P,R", Kokkos::complex<double>(0, 1)), ShardingError);
}

TEST_CASE("a function with too few indices is neither a function for fill nor a constant") {
  const auto of_one_index = [](std::int64_t i) { return i > 0; };
  STATIC_REQUIRE(detail::takes_indices<decltype(of_one_index), 1>);
  STATIC_REQUIRE(!detail::takes_indices<decltype(of_one_index), 2>);
  STATIC_REQUIRE(!detail::ConstantFor<decltype(of_one_index), bool>);
  STATIC_REQUIRE(!detail::takes_indices<Twice, 2, double&>);
}

TEST_CASE("a move reduces a P before it narrows the type") {
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  const Strategy strategy = GENERATE(Strategy::direct, Strategy::staged);
  SECTION("double to float") {
    CHECK(converted_sum<double, float>(mesh, {1e9 + 1, 2, -1e9, 4}, strategy) == 7);
  }
  SECTION("float to float16") {
    CHECK(converted_sum<float, float16>(mesh, {7e4, 1, -7e4, 2}, strategy) == 3);
  }
  SECTION("bfloat16 to float16") {
    CHECK(converted_sum<bfloat16, float16>(mesh, {0x1p17, 1, -0x1p17, 2}, strategy) == 3);
  }
}

TEST_CASE("a move that widens the type leaves the terms where they are") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HostVector<float> source("source", mesh, {1}, "P");
  fill(terms(source), world_rank());
  const HostVector<double> target("target", mesh, {1}, "P");
  redistribute(source, target);
  CHECK(piece<double>(target) == std::vector{double(world_rank())});
  CHECK(mesh.traffic().bytes_received == 0);
}
