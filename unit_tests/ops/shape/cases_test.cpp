// The public functions, on four ranks.
#include <support/test.hpp>

#include "step.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

using Right = Kokkos::LayoutRight;
using Left = Kokkos::LayoutLeft;

AnyShardedView row_major(const Indices& shape, const Mesh& mesh, const PlacementSpec& placements) {
  return spread(iota(shape), mesh, placements,
                {.order = Order::right(static_cast<int>(shape.size()))});
}

std::string placements_of(const AnyShardedView& view) {
  return to_string(view.sharding().placements());
}

}  // namespace

TEST_CASE("the manual's shape operations") {
  const Mesh mesh(MPI_COMM_WORLD, "tp=4");
  const ShardedView<double***, Right> x("x", mesh, {5, 8, 6}, "S(1)");
  fill_normal(x, 42);

  ShardedView<double**, Right> rows = flatten(x, 0, 1);         // SS(0,5), in x's memory
  ShardedView<double**, Left> columns = transpose(rows, 0, 1);  // SS(1,5), likewise
  AnyShardedView middle = slice(x, 1, 1, 6);                    // S(1,sizes=[1,2,2,0]), likewise
  AnyShardedView twice = concat({x, x}, 1);     // SS(1,2): a copy, but nothing is sent
  AnyShardedView other = reshape(x, {16, -1});  // S(0), by one move

  CHECK(placements_of(rows) == "SS(0,5)");
  CHECK(placements_of(columns) == "SS(1,5)");
  CHECK(placements_of(middle) == "S(1,sizes=[1,2,2,0])");
  CHECK(placements_of(twice) == "SS(1,2)");
  CHECK(placements_of(other) == "S(0)");
  CHECK(columns.data() == x.data());
  CHECK(collect(other).values == collect(x).values);
}

TEST_CASE("flattening uneven rows moves nothing") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const AnyShardedView x = row_major({6, 256}, mesh, "S(0)");
  AnyShardedView flat;
  CHECK(received_during(mesh, [&] { flat = flatten(x); }) == 0);
  CHECK(flat.local_extent(0) == (mesh.rank() < 3 ? 512 : 0));
  CHECK(flat.data() == x.data());
  CHECK(holds(flat, iota({1536})));
}

TEST_CASE("a reshape that view refuses makes one move, and stays spread out") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto [from, placements, to, least] =
      GENERATE(table<Indices, const char*, Indices, int>({{{12, 8}, "S(1)", {16, 6}, 72},
                                                          {{11, 12}, "S(0)", {12, 11}, 18},
                                                          {{13, 12}, "S(1)", {12, 13}, 108}}));
  const AnyShardedView x = row_major(from, mesh, placements);
  CHECK_THAT(thrown<ShardingError>([&, to = to] { view(x, to); }),
             ContainsSubstring("'spread'") && ContainsSubstring("reshape moves them"));
  AnyShardedView y;
  CHECK(received_during(mesh, [&, to = to] { y = reshape(x, to); }) == least);
  CHECK(placements_of(y) == "S(0)");
  CHECK(holds(y, iota(to)));

  const AnyShardedView output("output", mesh, to, "S(1)", element_type_of<double>);
  CHECK(received_during(mesh, [&, to = to] { reshape(x, to, into(output)); }) <
        x.sharding().elements());
  CHECK(holds(output, iota(to)));
  const ExplicitRedistribution guard({.enable = true});
  CHECK_THROWS_AS(reshape(x, to), ImplicitRedistribution);
}

TEST_CASE("results convert to the layouts that users expect") {
  const Mesh mesh = first_ranks(MeshShape("3"));
  const ShardedView<float***, Right> right("right", mesh, {2, 4, 6}, "S(0)");
  const ShardedView<float***, Left> left("left", mesh, {2, 4, 6}, "S(0)");
  CHECK_NOTHROW(ShardedView<float**, Right>(reshape(right, {3, 16})));
  CHECK_NOTHROW(ShardedView<float**, Left>(reshape(left, {2, 24})));
  CHECK_NOTHROW(ShardedView<float***, Left>(permute(right, {2, 1, 0})));
  CHECK_NOTHROW(ShardedView<float***, Left>(squeeze(unsqueeze(left, 1), 1)));
  CHECK_NOTHROW(ShardedView<float***, Right>(slice(right, 0, 1, 2)));
  CHECK_NOTHROW(ShardedView<float***, Left>(slice(left, -1, 1, 3)));
  CHECK_NOTHROW(ShardedView<float**>(flatten(slice(right, 2, 0, 3), 1)));
  CHECK_NOTHROW(ShardedView<const float****, Kokkos::LayoutStride>(expand(left, {2, -1, -1, -1})));
  CHECK_THROWS_AS((ShardedView<float***, Right>(slice(right, 1, 1, 2))), ShardingError);
  CHECK_THAT(thrown<ShardingError>([&] { view(left, {2, 24}); }), ContainsSubstring("LayoutLeft"));

  const Kokkos::View<float**, Right> mine("mine", 2, 3);
  CHECK_NOTHROW(ShardedView<float**, Left>(transpose(from_local(mine, mesh, "S(0)"), 0, 1)));
}

TEST_CASE("all ranks agree on whether a slice of a cut dim can be merged in place") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  // Only the last rank's piece, which is the shortest, has no gaps.
  const AnyShardedView one = slice(row_major({4, 7, 5}, mesh, "S(1)"), 1, 6, 7);
  CHECK_THROWS_AS(view(one, {20}), ShardingError);

  // Only the last rank's piece has gaps.
  const AnyShardedView most = slice(row_major({2, 3, 8}, mesh, "S(2)"), 2, 0, 7);
  const AnyShardedView rows = flatten(most, 0, 1);
  CHECK(rows.data() != most.data());
  CHECK(collect(rows).values == collect(most).values);
  CHECK(view(most, {6, 7}).data() == most.data());
}

TEST_CASE("padded Views keep their strides") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Kokkos::View<double**, Right> wide("wide", 2, 10);
  const Kokkos::View<double**, Right> part = subview(wide, Kokkos::ALL, std::pair(0, 6));
  const AnyShardedView x = wrap(part, mesh, "S(0)", {8, 6});
  redistribute(row_major({8, 6}, mesh, "R"), x);
  CHECK(view(x, {8, 2, 3}).stride(0) == 10);
  CHECK(holds(transpose(transpose(x, 0, 1), 0, 1), iota({8, 6})));
  CHECK_THROWS_AS(view(x, {-1}), ShardingError);
  CHECK(holds(ShardedView<double*>(flatten(x)), iota({48})));
}

TEST_CASE("einsum reads expansions and writes slices, but not the reverse") {
  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  const Step widen{"expand", {40, 50}, {40, 50}};
  const Dense line = GENERATE(iota({40, 1}), iota({1, 50}), iota({}, 3));
  const AnyShardedView wide =
      expand(spread(line, mesh, line.shape.empty() ? "R,R" : "S(0),S(1)"), widen.shape);
  const Dense b = numbered({50, 30}, 1);
  const AnyShardedView all = spread(iota({45, 30}), mesh, "S(0),S(1)");
  einsum("ik,kj->ij", wide, spread(b, mesh, "R,S(1)"), into(slice(all, 0, 2, 42)));
  Dense expected = iota({45, 30});
  std::ranges::copy(reference_einsum("ik,kj->ij", {widen.expected(line), b}).values,
                    expected.values.begin() + 60);
  CHECK(holds(all, expected));
  CHECK(holds(einsum("ij,ij->i", wide, wide),
              reference_einsum("ij,ij->i", {widen.expected(line), widen.expected(line)})));

  CHECK(holds(sum(add(wide, 0), 1), reference_einsum("ij->i", {widen.expected(line)})));
  CHECK(holds(sum(wide, 0), reference_einsum("ij->j", {widen.expected(line)})));

  const AnyShardedView source = row_major({40, 50}, mesh, "R,R");
  CHECK_THAT(thrown<ShardingError>([&] { redistribute(source, wide); }),
             ContainsSubstring("an expansion"));
  CHECK_THROWS_AS(einsum("ij->ij", source, into(slice(wide, 0, 0, 40))), ShardingError);
  CHECK_THROWS_AS(add(source, source, into(wide)), ShardingError);
  CHECK_THROWS_AS(fill_uniform(wide, 1), ShardingError);
}

TEST_CASE("a slice that no placement describes is a read-only copy") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const AnyShardedView x = row_major({40}, mesh, "BC(0,3)");
  const AnyShardedView source = row_major({30}, mesh, "S(0)");
  CHECK(holds(slice(x, 0, 1, 31), iota({30}, 1)));
  CHECK_THROWS_AS(redistribute(source, slice(x, 0, 1, 31)), ShardingError);
  redistribute(source, slice(x, 0, 3, 33));
  CHECK(holds(slice(x, 0, 3, 33), iota({30})));
}

TEST_CASE("an output may overlap the input, and be added to") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const AnyShardedView x = row_major({6, 6}, mesh, "S(0)");
  transpose(x, 0, 1, into(x, 2, 1));
  Dense expected = Step{"transpose", {0, 1}, {6, 6}}.expected(iota({6, 6}));
  for (int i = 0; i < 36; ++i) expected.values[i] = 2.0 * expected.values[i] + 1.0 * i;
  CHECK(holds(x, expected));
  const AnyShardedView line = row_major({12}, mesh, "S(0)");
  slice(line, 0, 0, 11, into(slice(line, 0, 1, 12)));
  CHECK(holds(slice(line, 0, 1, 12), iota({11})));
}

TEST_CASE("concat sends each rank only what its piece lacks") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const AnyShardedView a = row_major({16}, mesh, "S(0)");
  CHECK(received_during(mesh, [&] { concat({a, a, row_major({16}, mesh, "R")}); }) == 0);
  // Rank 0 keeps 2 of the 8, and ranks 2 and 3 keep 2 and 4 of the 16.
  CHECK(received_during(mesh, [&] {
          concat({row_major({8}, mesh, "S(0)"), a});
        }) == 24 - 2 - 2 - 4);
}

TEST_CASE("concat skips a part of shape (0,), as PyTorch does") {
  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  const AnyShardedView none = row_major({0}, mesh, GENERATE("S(0),P", "R"));
  const AnyShardedView a = row_major({2, 3}, mesh, "S(0),S(1)");
  CHECK(holds(concat({none, a}), iota({2, 3})));
  CHECK(holds(concat({a, none, none}, 1), iota({2, 3})));
  CHECK(holds(concat({none, a, none, a}, -1), {{2, 6}, {0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5}}));
  CHECK(holds(concat({none, none}, 1), iota({0})));
  CHECK_THROWS_AS(concat({row_major({0, 0}, mesh, "R"), a}), ShardingError);

  Graph graph;
  const std::vector parts{graph.input<double>("none", {0}), graph.input<double>("a", {2, 3})};
  const Value joined = concat(parts, 1);
  const std::vector<Value> slopes = gradients({joined}, parts, {joined});
  graph.output("d_none", slopes[0]);
  graph.output("d_a", slopes[1]);
  const Program program = compile(graph, mesh, {{"none", none}, {"a", a}});
  program();
  CHECK(holds(program["d_a"], iota({2, 3})));
}

TEST_CASE("opaque elements are rearranged") {
  struct Triple {
    int values[3];
  };
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const ShardedView<Triple**, Left, Kokkos::HostSpace> x("x", mesh, {7, 5}, "S(0)");
  for (int i = 0; i < 5 * x.local_extent(0); ++i) {
    x.local()(i / 5, i % 5) = {{0, 1, 10 * mesh.rank() + i}};
  }
  const auto whole = replicate(repeat(reshape(x, {5, 7}), {2, 1}))
                         .local<Triple**, Kokkos::LayoutStride, Kokkos::HostSpace>();
  for (int i = 0; i < 70; ++i) CHECK(whole(i / 7, i % 7).values[2] == i % 35);
}

TEST_CASE("wrong arguments are refused") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const AnyShardedView x = row_major({4, 6}, mesh, "S(0)");
  const std::int64_t huge = std::int64_t{1} << 62;
  const auto [step, words] = GENERATE_COPY(table<Step, const char*>({
      {{"reshape", {5, -1}, {}}, "cannot hold the 24 elements"},
      {{"reshape", {huge, 4, 6}, {}}, "cannot hold"},
      {{"view", {-1, -1}, {}}, "one extent may be -1"},
      {{"view", {0, -1}, {}}, "beside a 0"},
      {{"view", {1, 1, 1, 1, 1, 1, 1, 1, 24}, {}}, "at most 8 dims"},
      {{"flatten", {1, 0}, {}}, "comes after"},
      {{"squeeze", {0, -2}, {}}, "twice"},
      {{"unsqueeze", {3}, {}}, "from -3 to 2"},
      {{"expand", {8, 6}, {}}, "only a 1 expands"},
      {{"expand", {-1, 4, 6}, {}}, "negative extent"},
      {{"expand", {6}, {}}, "every dim"},
      {{"permute", {0, 0}, {}}, "once"},
      {{"transpose", {0, 2}, {}}, "out of range"},
      {{"repeat", {1, -1}, {}}, "negative"},
      {{"repeat", {huge, 1}, {}}, "limit"},
      {{"slice", {0, 0, 4, 0}, {}}, "at least 1"},
  }));
  CHECK_THAT(thrown<ShardingError>([&, step = step] { step(x); }),
             ContainsSubstring(words) && ContainsSubstring(step.op) && ContainsSubstring("(4, 6)"));
  CHECK_THROWS_AS(concat({x, transpose(x, 0, 1)}), ShardingError);
  CHECK_THROWS_AS(concat(std::vector<AnyShardedView>()), ShardingError);
}
