#include <support/counted_heap.hpp>
#include <view/typed_helpers.hpp>

#include "plan/cover.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

using HaloMatrix = HaloView<double**, Kokkos::LayoutRight, Kokkos::HostSpace>;

/// Whether every cell of a fully periodic View holds its element's number.
bool wraps_numbers(const HaloMatrix& u, double scale = 1) {
  const auto local = u.local();
  const std::int64_t rows = u.interior().extent(0), columns = u.interior().extent(1);
  const std::int64_t first_row = u.offset(0) + rows, first_column = u.offset(-1) + columns;
  bool right = local.size() > 0;
  for (int i = 0; i < local.extent_int(0); ++i) {
    for (int j = 0; j < local.extent_int(1); ++j) {
      const std::int64_t number = (first_row + i) % rows * columns + (first_column + j) % columns;
      right = right && local(i, j) == scale * static_cast<double>(number);
    }
  }
  return right;
}

}  // namespace

TEST_CASE("the interior is an ordinary sharded View inside the ghosted one") {
  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  const HaloMatrix u("u", mesh, {7, 6}, "S(0),S(1)", {.widths = {2, {0, 3}}, .periodic = {true}});
  CHECK(u.local().extent_int(0) == (mesh.coordinate(0) == 0 ? 8 : 7));
  CHECK(u.local().extent_int(1) == 6);
  CHECK(u.interior().data() == &u.local()(2, 0));
  redistribute(numbered_matrix(mesh, {7, 6}, "R,BC(0,2)"), u.interior());
  CHECK(is_numbered(u.interior()));
  HaloExchange{u}(u);
  CHECK(wraps_numbers(u));
  CHECK(is_numbered(redistribute(u.interior(), "S(1),R")));
}

TEST_CASE("fields share one message for each peer, and an exchange allocates nothing") {
  const WithSettings settings({.probe_seconds = never});
  const bool node_shared = GENERATE(false, true);
  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  const Halo halo{.widths = {3}, .periodic = {true}};
  const auto make = [&](double scale) {
    const HaloMatrix view = node_shared
                                ? HaloMatrix("u", mesh, {400, 600}, "S(0),S(1)", halo, NodeShared{})
                                : HaloMatrix("u", mesh, {400, 600}, "S(0),S(1)", halo);
    numbered(view.interior(), scale);
    return view;
  };
  const HaloMatrix u = make(1), v = make(2);
  const HaloExchange exchange(u);
  const HaloExchange accumulate = exchange.adjoint();
  const HostExec exec;

  const int allocations = heap_allocations;
  Request request = exchange.start(exec, {u, v});
  request.wait(exec);
  const Traffic traffic = mesh.traffic();
  const int by_exchange = heap_allocations - allocations;
  CHECK(by_exchange == 0);
  CHECK((wraps_numbers(u) && wraps_numbers(v, 2)));
  CHECK(traffic.messages == 3);
  CHECK(traffic.bytes_received == 2 * 8 * (206 * 306 - 200 * 300));
  CHECK_THAT(exchange.explain(), ContainsSubstring("3036 elements in 3 messages"));

  const int later = heap_allocations;
  accumulate(exec, u);
  const int by_adjoint = heap_allocations - later;
  CHECK(by_adjoint == 0);
  // Elements in a piece's corner have three ghosts, and those on its edge have one.
  const auto own = u.interior().local(), twice = v.interior().local();
  CHECK(own(199, 299) == 2 * twice(199, 299));
  CHECK(own(2, 100) == twice(2, 100));
  CHECK(2 * own(3, 100) == twice(3, 100));
}

TEST_CASE("neighbours read long rows of a NodeShared View in place, in both directions") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HaloMatrix u("u", mesh, {16, 2000}, "S(0)", {.periodic = {true}}, NodeShared{});
  numbered(u.interior());
  const HaloExchange exchange(u);
  exchange(u);
  CHECK(wraps_numbers(u));
  exchange.adjoint()(u);
  CHECK(u.interior().local()(3, 7) == 2.0 * (2000 * (4 * mesh.rank() + 3) + 7));
}

TEST_CASE("a View with a fixed extent has ghost cells in its other dims") {
  using Vectors = HaloView<int* [3], Kokkos::LayoutLeft, Kokkos::HostSpace>;
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Vectors u("u", mesh, {8, 3}, "S(0)", {.widths = {1, 0}});
  u.local()(2, 2) = world_rank() + 1;
  HaloExchange{u}(u);
  CHECK(u.local()(0, 2) == world_rank());
  CHECK_THAT(thrown<ShardingError>([&] {
               Vectors("u", mesh, {8, 3}, "S(0)", {});
             }),
             ContainsSubstring("fixes the extent of dim 1"));
}

TEST_CASE("a rank plans its halo on 2^24 ranks from its neighbours alone") {
  const Sharding sharding({256, 256, 256}, {4096, 4096, 4096}, "S(0),S(1),S(2)");
  const auto ranks = detail::RankList::identity(1 << 24);
  for (const bool corners : {false, true}) {
    const detail::Cover cover(sharding, {{1, 1, 1}, {1, 1, 1}, {true, true, true}, corners});
    const detail::Schedule schedule =
        detail::make_schedule({.move = {sharding, sharding, ranks, ranks, {}, {}, Strategy::direct},
                               .from = &cover,
                               .to = &cover},
                              255);
    CHECK(schedule.rounds.at(0).sends.size() == (corners ? 26 : 6));
    CHECK(schedule.rounds.at(0).receives.size() == (corners ? 26 : 6));
  }
}

TEST_CASE("halos that make no sense are refused before anything is sent") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto refusal = [&](const char* placements, const Halo& halo) {
    return thrown<ShardingError>([&] { HaloMatrix("u", mesh, {8, 8}, placements, halo); });
  };
  CHECK_THAT(refusal("BC(1,2)", {}), ContainsSubstring("'u'") && ContainsSubstring("dim 1 with S"));
  CHECK_THAT(refusal("SS(0,2)", {}), ContainsSubstring("SS(0,2)"));
  CHECK_THAT(refusal("S(0)", {.widths = {-1}}), ContainsSubstring("width of -1"));
  CHECK_THAT(refusal("S(0)", {.widths = {INT64_MAX}}), ContainsSubstring("times the extent"));
  CHECK_THAT(refusal("S(0)", {.widths = {1, 1, 1}}), ContainsSubstring("3 entries"));
  const Kokkos::View<double**, Kokkos::HostSpace> bare("bare", 2, 8);
  CHECK_THAT(thrown<ShardingError>([&] {
               wrap(bare, mesh, "S(0)", {8, 8}, Halo{});
             }),
             ContainsSubstring("'bare'") && ContainsSubstring("needs (4, 10)"));

  const HaloMatrix u("u", mesh, {8, 8}, "S(0)", {});
  const HaloMatrix wide("wide", mesh, {8, 8}, "S(0)", {.widths = {2}});
  const HaloExchange exchange(u);
  CHECK_THAT(thrown<ShardingError>([&] {
               exchange({u, wide});
             }),
             ContainsSubstring("halo exchange of 'wide'") && ContainsSubstring("widths (1, 1)"));
  CHECK_THROWS_AS(exchange(u.interior()), ShardingError);
  CHECK_THROWS_AS(HaloExchange()(u), Error);
  const HaloExchange of_maxima(HaloMatrix("maxima", mesh, {8, 8}, "P(max)", {}));
  CHECK_THAT(thrown<ShardingError>([&] { of_maxima.adjoint(); }), ContainsSubstring("P(max)"));
  CHECK(mesh.traffic() == Traffic{});

  Request open = exchange.start(u);
  CHECK_THAT(thrown<Error>([&] { exchange(u); }), ContainsSubstring("open request"));
  open.wait();
}

TEST_CASE("checking names the rank whose halo or direction differs") {
  const WithSettings settings({.check = true});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const bool odd = world_rank() == 2;
  const HaloMatrix u("u", mesh, {8, 8}, "S(0)", {.periodic = {odd}});
  CHECK_THAT(thrown<ShardingError>([&] { HaloExchange{u}(u); }), ContainsSubstring("rank 2"));
  const HaloMatrix v("v", mesh, {8, 8}, "S(0)", {});
  const HaloExchange exchange(v);
  CHECK_THAT(thrown<ShardingError>([&] { (odd ? exchange.adjoint() : exchange)(v); }),
             ContainsSubstring("rank 2"));
}

TEST_CASE("an exchange that a neighbour never joins times out") {
  const WithSettings settings({.timeout_seconds = 0.3});
  const Mesh mesh(MPI_COMM_WORLD, "2", {0, 1});
  const HaloMatrix u("u", mesh, {8, 8}, "S(0)", {});
  if (world_rank() == 0) {
    CHECK_THAT(thrown<CommError>([&] { HaloExchange{u}(u); }),
               ContainsSubstring("halo exchange of 'u'") && ContainsSubstring("rank 1"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}
