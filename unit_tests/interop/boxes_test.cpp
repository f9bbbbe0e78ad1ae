#include <view/typed_helpers.hpp>

using namespace ostraka;
using namespace ostraka::test;

namespace {

using Patch = Kokkos::View<double**, Kokkos::HostSpace>;

}  // namespace

TEST_CASE("boxes that follow no grid are either end of a redistribution") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  // First row, first column, rows and columns. No sharding cuts a matrix this way.
  const std::array<std::array<int, 4>, 4> boxes{
      {{0, 0, 2, 6}, {2, 0, 3, 1}, {2, 1, 1, 5}, {3, 1, 2, 5}}};
  const auto [first_row, first_column, rows, columns] = boxes[mesh.rank()];
  const auto u = numbered_matrix(mesh, {5, 6}, "S(0)");
  const auto v = numbered_matrix(mesh, {5, 6}, "S(0)", 2);

  const Kokkos::View<double**, Kokkos::LayoutLeft, Kokkos::HostSpace> mine("mine", rows, columns);
  const BoxedView boxed = wrap_box(mine, mesh, {first_row, first_column}, {5, 6});
  redistribute(u, boxed);
  CHECK(mine(rows - 1, columns - 1) == (first_row + rows - 1) * 6 + first_column + columns - 1);

  const BoxedView second = boxed.with(Patch("second", rows, columns));
  const Redistribution move(u, boxed);
  move({u, v}, {boxed, second});
  move.adjoint()({boxed, second}, {v, u});
  CHECK((is_numbered(v) && is_numbered(u, 2)));
  CHECK_THAT(move.explain(), ContainsSubstring("4 boxes"));
  CHECK(move.from() == u.sharding());
  CHECK_THROWS_AS(move.to(), ShardingError);
  CHECK_THROWS_AS(move(u, v), ShardingError);
  CHECK_THROWS_AS(boxed.with(Patch("long", rows + 1, columns)), ShardingError);
}

TEST_CASE("a box may share its memory with the other end") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto u = numbered_matrix(mesh, {8, 3}, "S(0)");
  const int mirrored = 6 - 2 * mesh.rank();
  redistribute(u, wrap_box(u.local(), mesh, {mirrored, 0}, {8, 3}));
  CHECK(u.local()(1, 2) == 3 * mirrored + 5);
  add_boxes(u, {{u.local(), {mirrored, 0}}, {u.local(), {2 * mesh.rank(), 0}}});
  CHECK(u.local()(1, 2) == 2 * (3 * mirrored + 5) + 6 * mesh.rank() + 5);
}

TEST_CASE("a rank's boxes share one message for each peer, and may be of another type") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto u = numbered_matrix(mesh, {8, 50}, "S(0)");
  std::vector<Kokkos::View<float**, Kokkos::HostSpace>> columns;
  std::vector<LocalBox> boxes;
  for (int j = 0; j < 50 && world_rank() > 0; ++j) {
    boxes.emplace_back(columns.emplace_back("column", 8, 1), Shape{0, j});
  }
  read_boxes(HostExec(), u, boxes);
  CHECK(mesh.traffic().messages == (world_rank() == 0 ? 3 : 2));
  if (world_rank() > 0) CHECK(columns[49](7, 0) == 399);
  CHECK_THAT(thrown<ShardingError>([&] { add_boxes(u, boxes); }),
             ContainsSubstring("f32 cannot be added to f64"));
}

TEST_CASE("one rank's bad box is an error on every rank, and nothing is written") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto u = numbered_matrix(mesh, {8, 3}, "S(0)");
  const bool odd = world_rank() == 2;
  const Patch patch("patch", 2, 3);
  for (const std::int64_t row : {std::int64_t{-1}, std::int64_t{7}, INT64_MAX}) {
    CHECK_THAT(thrown<ShardingError>([&] {
                 add_boxes(u, {{patch, {odd ? row : 0, 0}}});
               }),
               ContainsSubstring("outside the shape (8, 3)"));
  }
  CHECK_THAT(thrown<ShardingError>([&] {
               read_boxes(u, {{patch, odd ? Shape{0} : Shape{0, 0}}});
             }),
             ContainsSubstring("'patch'") && ContainsSubstring("rank 2"));
  const Patch::const_type constant = patch;
  CHECK_THROWS_AS(read_boxes(u, {{constant, {0, 0}}}), ShardingError);
  const Kokkos::View<float**, Kokkos::HostSpace> narrow("narrow", 1, 1);
  const LocalBox mixed = odd ? LocalBox(narrow, {0, 0}) : LocalBox(patch, {0, 0});
  CHECK_THAT(thrown<ShardingError>([&] { read_boxes(u, {mixed}); }),
             ContainsSubstring("position 2 passes f32"));
  CHECK_THAT(thrown<ShardingError>([&] {
               wrap_box(patch, mesh, {0, 0}, {odd ? 9 : 8, 3});
             }),
             ContainsSubstring("rank 2"));

  const BoxedView overlapping = wrap_box(patch, mesh, {odd ? 3 : 2 * world_rank(), 0}, {8, 3});
  CHECK_THAT(thrown<ShardingError>([&] { redistribute(overlapping, u); }),
             ContainsSubstring("positions 1 and 2 both hold (3, 0)"));
  const BoxedView holed = wrap_box(odd ? Patch() : patch, mesh, {2 * world_rank(), 0}, {8, 3});
  CHECK_THAT(thrown<ShardingError>([&] { redistribute(holed, u); }),
             ContainsSubstring("leave some out"));
  const Mesh some(MPI_COMM_WORLD, "3", {0, 1, 3});
  const BoxedView on_some = wrap_box(odd ? Patch() : patch, some, {0, 0}, {8, 3});
  CHECK_THAT(thrown<ShardingError>([&] { redistribute(u, on_some); }),
             ContainsSubstring("rank 2 is outside the mesh of the boxes"));
  CHECK(is_numbered(u));
  CHECK(mesh.traffic() == Traffic{});
}
