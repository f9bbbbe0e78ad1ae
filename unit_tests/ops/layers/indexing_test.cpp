// What PyTorch cannot say of indexing: what travels, what throws, and sizes that take other paths.
#include <ostraka/view/detail/owners.hpp>

#include "../../graph/helpers.hpp"

namespace ostraka::test {
namespace {

constexpr ElementType whole_numbers = element_type_of<std::int64_t>;

AnyShardedView indices_of(const std::vector<Number>& values, const Mesh& mesh,
                          const PlacementSpec& placements) {
  return spread({{std::ssize(values)}, values}, mesh, placements, {whole_numbers});
}

}  // namespace

TEST_CASE("kernels find the holder of an index, and its place there", "[property]") {
  RandomShardings random(test_seed());
  for (int round = 0; round < 300; ++round) {
    const MeshShape mesh = random.mesh(random.between(1, 12));
    const Sharding sharding = random.sharding(mesh, {random.between(1, 40)});
    INFO(sharding);
    const int me = random.between(0, mesh.size() - 1);
    std::vector<std::int64_t> bounds;
    detail::Owners owners(sharding, me, bounds);
    owners.read_bounds_at(bounds.data());
    bool is_right = true;
    for (std::int64_t index = 0; index < sharding.elements(); ++index) {
      const auto at = owners.locate(0, index);
      const Indices held = reference_elements(sharding, me + at.shift);
      is_right = is_right && std::ssize(held) == at.extent && held.at(at.index) == index &&
                 (at.shift == 0) == (at.other_axes == 0);
    }
    CHECK(is_right);
  }
}

TEST_CASE("only the rows that are asked for travel") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Dense whole = numbered({4000, 16}, 0);
  const AnyShardedView table = spread(whole, mesh, "S(0)");
  // Each rank asks for one row of its own, and one of another's.
  const AnyShardedView index = indices_of({0, 1000, 1001, 3999, 2000, 5, 3000, 5}, mesh, "S(0)");
  AnyShardedView rows;
  CHECK(received_during(mesh, [&] { rows = index_select(table, 0, index); }) == 4 * (16 + 1));
  CHECK(to_string(rows.sharding().placements()) == "S(0)");
  CHECK(collect(rows).values[3 * 16 + 2] == whole.values[3999 * 16 + 2]);
  CHECK(received_during(mesh, [&] { index_add(table, 0, index, rows, into(table)); }) ==
        4 * (16 + 1));
  CHECK(collect(table).values[5 * 16] == 3.0 * whole.values[5 * 16]);

  const AnyShardedView all_indices = redistribute(index, "R"), all_rows = redistribute(rows, "R");
  CHECK(received_during(mesh, [&] { index_add(table, 0, all_indices, all_rows); }) == 0);
  const AnyShardedView copies = redistribute(table, "R");
  CHECK(received_during(mesh, [&] { index_select(copies, 0, index); }) == 0);
  CHECK(received_during(mesh, [&] { index_add(copies, 0, index, rows); }) == 3 * 8 * (16 + 1));
  CHECK(received_during(mesh, [&] { CHECK(roll(table, 3, 0).sharding() == table.sharding()); }) ==
        4 * 3 * 16);
  CHECK(received_during(mesh, [&] { cumsum(table, 0); }) == (3 + 2) * 16);

  const ExplicitRedistribution guard;
  CHECK_THAT(thrown<ImplicitRedistribution>([&] { index_select(table, 0, index); }),
             ContainsSubstring("rows of operand 0"));
  CHECK(to_string(index_add(copies, 0, index, rows).sharding().placements()) == "P(sum)");
}

TEST_CASE("an index out of range is an error on every rank, and nothing is written") {
  const Mesh mesh(MPI_COMM_WORLD, "2,2");
  const AnyShardedView table =
      spread(numbered({6, 4}, 0), mesh, GENERATE("S(0),S(1)", "R,R", "R,BC(0,1)"));
  const double stray = GENERATE(6.0, -7.0, 1e12);
  const AnyShardedView index = indices_of({0, 1, 2, stray}, mesh, "S(0),S(0)");
  const std::string message =
      "the index " + std::to_string(std::int64_t(stray)) + " is out of range";
  const AnyShardedView rows = spread(numbered({4, 4}, 1), mesh, "S(0),S(0)");
  CHECK_THAT(thrown<ShardingError>([&] { index_select(table, 0, index, into(rows)); }),
             ContainsSubstring(message));
  CHECK_THAT(thrown<ShardingError>([&] { index_add(table, 0, index, rows, into(table)); }),
             ContainsSubstring(message));
  CHECK_THAT(thrown<ShardingError>([&] { take_along_dim(table, unsqueeze(index, 1), 0); }),
             ContainsSubstring(message));
  CHECK(relative_error(collect(table), numbered({6, 4}, 0)) == 0);
  CHECK(relative_error(collect(rows), numbered({4, 4}, 1)) == 0);

  Graph graph;
  const Value w = graph.parameter<double>("w", {6, 4});
  graph.output("slope",
               gradients(sum(index_select(w, 0, graph.input<std::int64_t>("index", {4}))), {w})[0]);
  const Program program = compile(graph, mesh, {{"w", table}, {"index", index}});
  CHECK_THAT(thrown<ShardingError>(program), ContainsSubstring(message));
  redistribute(indices_of({5, 5, 0, 5}, mesh, "R"), index);
  program();
  CHECK(collect(program["slope"]).values[5 * 4] == 3.0);
}

TEST_CASE("arguments that do not fit are refused by name") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const AnyShardedView x = spread(numbered({6, 4}, 0), mesh, "S(0)"),
                       index = indices_of({0, 1}, mesh, "R");
  const auto refusal = [](const auto& call) { return thrown<ShardingError>(call); };
  CHECK_THAT(refusal([&] { index_select(x, 0, x); }),
             ContainsSubstring("indices must be i32 or i64"));
  CHECK_THAT(refusal([&] { index_select(x, 0, -index); }), ContainsSubstring("the index -1"));
  CHECK_THAT(refusal([&] { index_add(x, 0, index, x); }), ContainsSubstring("need (2, 4)"));
  CHECK_THAT(refusal([&] { take_along_dim(x, index, 0); }), ContainsSubstring("2 dims"));
  CHECK_THAT(refusal([&] { topk(x, 5, 1); }), ContainsSubstring("k must be from 0"));
  CHECK_THAT(refusal([&] { cumsum(x, 2); }), ContainsSubstring("dim 2 is out of range"));
  CHECK_THAT(refusal([&] { roll(x, 1, 2); }), ContainsSubstring("no dim 2"));
  CHECK_THAT(refusal([&] { split(x, {3, 2}); }), ContainsSubstring("add up to"));
  CHECK_THAT(refusal([&] { pad(x, {1, 1, 1}); }), ContainsSubstring("two widths"));
  CHECK_THAT(refusal([&] { pad(x, {4, 0}, "reflect"); }), ContainsSubstring("by 3 at most"));
  CHECK_THAT(refusal([&] { pad(x, {1, 0}, "mirror"); }), ContainsSubstring("'mirror' is none of"));
  CHECK_THAT(refusal([&] { tril(index); }), ContainsSubstring("two dims"));
  CHECK_THAT(refusal([&] {
               stack({x, slice(x, 0, 0, 2)});
             }),
             ContainsSubstring("part 1 has shape"));
}

TEST_CASE("rows that are larger than the workspace's chunks travel in parts", "[property]") {
  const WithSettings settings({.workspace_bytes = 8 << 10});
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const Dense whole = numbered({7, 30, 11}, 0);
  const AnyShardedView table = spread(whole, mesh, "S(0)", {.order = Order({1, 0, 2})});
  const AnyShardedView index = indices_of({6, 5, 4, 3, 2, 1, 0}, mesh, "S(0)");
  const AnyShardedView flipped = index_select(table, 0, index);
  CHECK(collect(flipped).values[329] == whole.values[6 * 330 + 329]);
  CHECK(relative_error(collect(index_add(table * 0, 0, index, flipped)), whole) == 0);
  // The source is the output.
  index_add(flipped, 0, index, flipped, into(flipped));
  CHECK(collect(flipped).values[100] == whole.values[100] + whole.values[6 * 330 + 100]);
}

TEST_CASE("long lines are summed and searched in parts", "[property]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  constexpr std::int64_t length = 5003, lines = 67, k = 9;
  const int dim = GENERATE(0, 1);
  const auto at = [&](std::int64_t line, std::int64_t i, std::int64_t extent) {
    return dim == 0 ? i * lines + line : line * extent + i;
  };
  Dense x = numbered(dim == 0 ? Indices{length, lines} : Indices{lines, length}, 0), sums = x;
  Dense first_indices = numbered(dim == 0 ? Indices{k, lines} : Indices{lines, k}, 0);
  for (std::int64_t line = 0; line < lines; ++line) {
    Indices order(length);
    std::iota(order.begin(), order.end(), 0);
    Number total = 0;
    for (const std::int64_t i : order)
      sums.values[at(line, i, length)] = total += x.values[at(line, i, length)] =
          double((i * 37 + line) % 1009);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::int64_t i) { return x.values[at(line, i, length)].real(); });
    for (std::int64_t i = 0; i < k; ++i) first_indices.values[at(line, i, k)] = double(order[i]);
  }
  const AnyShardedView view =
      spread(x, mesh, {Shard(dim)}, {GENERATE(element_type_of<float>, whole_numbers)});
  CHECK(relative_error(collect(cumsum(view, dim)), sums) == 0);
  CHECK(relative_error(collect(topk(view, k, dim).indices), first_indices) == 0);
}

TEST_CASE("NaN is the largest, and arange counts under any placements", "[property]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const AnyShardedView x =
      spread({{6}, {-0.0, INFINITY, NAN, 0.0, -INFINITY, -1}}, mesh, "BC(0,1)");
  CHECK(collect(topk(x, 6, 0).indices).values == std::vector<Number>{2, 1, 0, 3, 5, 4});
  CHECK(collect(topk(x, 3, 0, false).indices).values == std::vector<Number>{4, 5, 0});
  const std::vector<Number> counted{0, 1, 2, 3, 4, 5, 6};
  for (const char* placements : {"R", "S(0)", "BC(0,2)", "P"}) {
    CHECK(collect(arange<float>(mesh, 7, placements)).values == counted);
    CHECK(collect(arange<std::int64_t>(Kokkos::DefaultExecutionSpace(), mesh, 7, placements))
              .values == counted);
  }
  Graph graph;
  graph.output("numbers", graph.arange<double>(7));
  const Program program = compile(graph, mesh, {{"numbers", "S(0)"}});
  program();
  CHECK(collect(program["numbers"]).values == counted);
}

}  // namespace ostraka::test
