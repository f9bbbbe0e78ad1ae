// Whether a call throws, shares memory or gives a read-only result is the same on all ranks.
#include <support/test.hpp>

#include "step.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

bool all_agree(std::int64_t value) {
  return sum_over_world(sum_over_world(value) != value * world_size()) == 0;
}

/// What decides the View types that it converts to.
int conversions_of(const AnyShardedView& view) {
  const detail::Piece& piece = detail::tensor_of(view).piece;
  const bool is_left = piece.order == Order::left(piece.dims);
  const bool is_right = piece.order == Order::right(piece.dims);
  return piece.read_only * 4 + (piece.strided ? 0 : is_left * 2 + is_right);
}

/// Slices leave gaps, and merges are what they matter to.
Step gap_or_merge(RandomShardings& random, const Indices& from) {
  const int dims = static_cast<int>(from.size());
  if (dims == 0 || random.one_in(3)) return random_step(random, from);
  if (dims == 1 || random.one_in(2)) return random_slice(random, from);
  const int dim = random.between(0, dims - 2);
  Indices shape = from;
  shape[dim] *= shape[dim + 1];
  shape.erase(shape.begin() + dim + 1);
  return {random.one_in(2) ? "view" : "reshape", shape, shape};
}

/// Adds 1 to all of `view`, and returns how many elements of `base` that changed.
std::int64_t writes_that_reach(const AnyShardedView& view, const AnyShardedView& base) {
  const AnyShardedView before = base + 0;
  add(view, 1, into(view));
  return static_cast<std::int64_t>(sum(base - before).item());
}

/// The first `columns` of each row of a View that is wider on some ranks.
Kokkos::View<double**, Kokkos::LayoutRight> padded_where(bool pads, int rows, int columns) {
  const Kokkos::View<double**, Kokkos::LayoutRight> wide("wide", rows, columns + (pads ? 3 : 0));
  return subview(wide, Kokkos::ALL, std::pair(0, columns));
}

}  // namespace

TEST_CASE("all ranks decide alike on chains of views, outside the mesh too", "[property]") {
  const Mesh world(MPI_COMM_WORLD, "-1");  // It keeps the set-up that all meshes share.
  int strided_merges = 0;
  for (int seed = 0; seed < 500; ++seed) {
    RandomShardings random(seed);
    const int ranks = std::max(world_size() - random.between(0, 2), 1);
    const Mesh mesh(MPI_COMM_WORLD, random.mesh(ranks), random.rank_list(ranks, world_size()));
    Indices shape(random.between(2, 3));
    for (std::int64_t& extent : shape) extent = random.between(1, 9);
    Dense values = iota(shape);
    const int dims = static_cast<int>(shape.size());
    const AnyShardedView base =
        spread(values, mesh, random.sharding(mesh.shape(), shape),
               {.order = random.one_in(4) ? Order::left(dims) : Order::right(dims)});
    AnyShardedView x = base;
    bool shares = true;
    for (int depth = 0; depth < 4 && values.values.size() < 3000; ++depth) {
      const Step step = gap_or_merge(random, values.shape);
      INFO("seed " << seed << ": " << x.sharding() << ", " << step.record()->name());
      AnyShardedView y;
      thrown<ShardingError>([&] { y = step(x); });
      REQUIRE(all_agree(y.is_allocated()));
      if (!y.is_allocated()) continue;
      REQUIRE(all_agree(conversions_of(y)));
      values = step.expected(values);
      REQUIRE(holds(y, values));
      const detail::Piece& piece = detail::tensor_of(y).piece;
      strided_merges += step.op == "view" && piece.strided && y.dims() < x.dims();
      x = y;
      if (piece.read_only || values.values.empty()) continue;

      const std::int64_t reached = writes_that_reach(y, base);
      add(y, -1, into(y));
      if (!mesh.contains_me()) continue;
      CHECK((reached == 0 || reached == std::ssize(values.values)));
      if (shares && step.op == "view") CHECK(reached > 0);
      shares = reached > 0;
    }
  }
  CHECK(strided_merges > 10);
}

TEST_CASE("view merges dims that follow each other under any strides") {
  const Mesh mesh = first_ranks(MeshShape("3"));
  const AnyShardedView x = spread(iota({5, 4, 6}), mesh, "S(0)", {.order = Order::right(3)});
  const auto can_view = [](const AnyShardedView& of, const Indices& shape) {
    return thrown<ShardingError>([&] { view(of, shape); }) == "nothing was thrown";
  };
  CHECK(can_view(slice(x, 2, 0, 6, 2), {60}));
  CHECK(can_view(slice(x, 0, 0, 5, 2), {3, 24}));
  CHECK(can_view(view(slice(x, 2, 1, 5), {5, 2, 2, 4}), {20, 4}));
  CHECK(can_view(expand(x, {2, 3, 5, 4, 6}), {6, 120}));
  CHECK(!can_view(slice(x, 2, 0, 6, 4), {5, 8}));
  CHECK(!can_view(expand(x, {2, 5, 4, 6}), {10, 24}));

  const HaloView<double***, Kokkos::LayoutRight> padded("padded", mesh, {5, 4, 6}, "S(0)",
                                                        {.widths = {1, 1, 0}});
  CHECK(can_view(padded.interior(), {5, 24}));
  CHECK(!can_view(padded.interior(), {20, 6}));
}

TEST_CASE("the ranks agree on a user's View that only some of them pad") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const int padding_rank = GENERATE(-1, 2);
  const auto mine = padded_where(mesh.rank() == padding_rank, 2, 3);
  const AnyShardedView x = wrap(mine, mesh, "S(0)", {8, 3});
  const AnyShardedView strided =
      wrap(Kokkos::View<double**, Kokkos::LayoutStride>(mine), mesh, "S(0)", {8, 3});
  const bool is_dense = padding_rank < 0;
  CHECK(writes_that_reach(flatten(x), x) == (is_dense ? 24 : 0));
  CHECK(writes_that_reach(flatten(strided), x) == 0);
  CHECK(detail::tensor_of(transpose(x, 0, 1)).piece.strided == !is_dense);
  for (const AnyShardedView& wrapped : {x, strided, slice(x, 0, 1, 7)}) {
    if (is_dense) {
      CHECK(writes_that_reach(view(wrapped, {-1}), x) == wrapped.sharding().elements());
    } else {
      CHECK_THAT(thrown<ShardingError>([&] { view(wrapped, {-1}); }),
                 ContainsSubstring("reshape copies them"));
    }
  }
}
