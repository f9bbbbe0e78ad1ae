// A program's Views and memory, and users' operations. On 4 ranks.
#include <support/counted_heap.hpp>

#include "helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

std::uint64_t kokkos_bytes = 0;

/// What Kokkos Tools see allocated, without the workspace, and without the room in which Kokkos
/// passes these tests' own kernels to SYCL.
std::uint64_t kokkos_bytes_of(const std::function<void()>& call) {
  namespace tools = Kokkos::Tools::Experimental;
  tools::set_allocate_data_callback(
      [](Kokkos_Profiling_SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
        const std::string_view name = label;
        if (name != "ostraka::workspace" && !name.ends_with("USMObjectMem")) kokkos_bytes += bytes;
      });
  kokkos_bytes = 0;
  call();
  tools::set_callbacks(tools::EventSet{});
  return kokkos_bytes;
}

/// The first two running sums of each row.
void first_sums(const Kokkos::DefaultExecutionSpace& exec, const Fields& inputs,
                const AnyShardedView& result) {
  const auto x = inputs[0].local<const double**, Kokkos::LayoutStride>();
  const auto y = result.local<double**, Kokkos::LayoutStride>();
  Kokkos::parallel_for(
      "sums", Kokkos::RangePolicy<>(exec, 0, x.extent(0)), KOKKOS_LAMBDA(std::int64_t b) {
        y(b, 0) = x(b, 0);
        y(b, 1) = x(b, 0) + x(b, 1);
      });
}

void row_totals(const Kokkos::DefaultExecutionSpace& exec, const Fields& inputs,
                const AnyShardedView& result) {
  const auto x = inputs[0].local<const double**, Kokkos::LayoutStride>();
  const auto y = result.local<double*, Kokkos::LayoutStride>();
  Kokkos::parallel_for(
      "totals", Kokkos::RangePolicy<>(exec, 0, x.extent(0)), KOKKOS_LAMBDA(std::int64_t b) {
        y(b) = 0;
        for (std::size_t i = 0; i < x.extent(1); ++i) y(b) += x(b, i);
      });
}

void add_floats(const Kokkos::DefaultExecutionSpace& exec, const Fields& inputs,
                const AnyShardedView& result) {
  const auto a = inputs[0].local<const double*, Kokkos::LayoutStride>();
  const auto b = inputs[1].local<const float*, Kokkos::LayoutStride>();
  const auto y = result.local<double*, Kokkos::LayoutStride>();
  Kokkos::parallel_for(
      "add", Kokkos::RangePolicy<>(exec, 0, y.extent(0)),
      KOKKOS_LAMBDA(std::int64_t i) { y(i) = a(i) + b(i); });
}

}  // namespace

TEST_CASE("a step allocates nothing, from the first on and with other Views", "[first]") {
  const WithSettings settings({.probe_seconds = never});
  const Mesh mesh(MPI_COMM_WORLD, "dp=2,tp=2");
  Graph graph;
  const Value x = graph.input<double>("x", {9, 2, 4});
  const Value w = graph.parameter<double>("w", {8, 6});
  const Value s = graph.parameter<double>("s", {6});
  const Value h = CustomOperation(cubes_definition())(einsum("bi,ij->bj", flatten(x, 1), w), s);
  const Value mixed = concat({log_softmax(h, 1), slice(gelu(h), 1, 1, 4)}, 1);
  const Value loss = mean(reshape(transpose(mixed, 0, 1), {3, 27})) + norm(w) + max(h);
  const Values slopes = gradients(loss, {w, s});
  graph.output("loss", loss);
  graph.update(w, slopes[0], -0.1, 1);
  graph.update(s, s - 0.1 * slopes[1]);
  const Program program = data_parallel(graph, mesh, "dp", {{"w", "tp:S(1)"}, {"s", "tp:S(0)"}});
  const AnyShardedView other = spread(numbered({9, 2, 4}, 0), mesh, "S(0),R");

  const Kokkos::DefaultExecutionSpace exec;
  const auto steps = [&] {
    program(exec);
    program.bind("x", other);
    program(exec);
  };
  heap_allocations = 0;
  steps();
  const int allocations = heap_allocations;
  // Kokkos allocates a string for each launch on threads or a device.
  if (!detail::has_device && exec.concurrency() == 1) CHECK(allocations == 0);
  CHECK(kokkos_bytes_of(steps) == 0);
}

TEST_CASE("buffers are used again, and views of a value take none") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  Graph graph;
  Value x = graph.input<double>("x", {400, 50});
  const Value w = graph.parameter<double>("w", {50, 50});
  for (int layer = 0; layer < 20; ++layer) {
    x = tanh(einsum("bi,ij->bj", squeeze(unsqueeze(x, 1)), transpose(w, 0, 1)));
  }
  graph.output("y", x);
  constexpr std::uint64_t piece = 100 * 50 * 8;
  // The input, the output, two buffers, and the weights.
  CHECK(kokkos_bytes_of([&] { compile(graph, mesh, {{"x", "S(0)"}}); }) < 5 * piece);
}

TEST_CASE("updates see the old values, whatever their order", "[program]") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  Graph graph;
  const Value a = graph.parameter<double>("a", {2, 2});
  const Value b = graph.parameter<double>("b", {2, 2});
  const Value c = graph.parameter<double>("c", {2, 2});
  graph.update(c, c + transpose(c, 0, 1));
  graph.update(a, transpose(b, 0, 1));
  graph.update(b, a, 2, 1);
  graph.output("old", c * 1);
  const Program program = compile(graph, mesh, {{"c", "R"}}, {.space = Space::host});
  CHECK(program["a"].space() == Space::host);
  set(program, "a", {{2, 2}, {1, 2, 3, 4}});
  set(program, "b", {{2, 2}, {5, 6, 7, 8}});
  set(program, "c", {{2, 2}, {1, 2, 3, 4}});
  program();
  CHECK(relative_error(collect(program["a"]), {{2, 2}, {5, 7, 6, 8}}) == 0);
  CHECK(relative_error(collect(program["b"]), {{2, 2}, {7, 10, 13, 16}}) == 0);
  CHECK(relative_error(collect(program["c"]), {{2, 2}, {2, 5, 5, 8}}) == 0);
  CHECK(relative_error(collect(program["old"]), {{2, 2}, {1, 2, 3, 4}}) == 0);
}

TEST_CASE("16-bit parameters take scaled updates", "[program]") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  for (const ElementType type : {element_type_of<float16>, element_type_of<bfloat16>}) {
    Graph graph;
    const Value x = graph.input("x", {4, 2}, type);
    graph.update(graph.parameter("w", {2}, type), sum(x, 0), -0.5, 1);
    const Program program = compile(graph, mesh, {{"x", "S(0)"}});
    redistribute(spread({{4, 2}, {1, 2, 3, 4, 5, 6, 7, 8}}, mesh, "R"), program["x"]);
    redistribute(spread({{2}, {1, 2}}, mesh, "R"), program["w"]);
    program();
    CHECK(relative_error(collect(program["w"]), {{2}, {-7, -8}}) == 0);
  }
}

TEST_CASE("wrong shardings and Views are refused, and the program stays usable", "[program]") {
  const Mesh mesh(MPI_COMM_WORLD, "dp=4");
  Graph graph;
  const Value x = graph.input<double>("x", {3});
  const auto refuses = [](const std::function<void()>& call, const std::string& text) {
    CHECK_THAT(thrown<Error>(call), ContainsSubstring(text));
  };
  refuses([&] { compile(graph, mesh); }, "no output");
  graph.output("y", x + 1);
  refuses([&] { compile(graph, mesh, {{"z", "R"}}); }, "named 'z'");
  refuses([&] { compile(graph, mesh, {{"x", "S(1)"}}); }, "compile: 'x': ");
  refuses([&] { compile(graph, mesh, {{"x", "R"}, {"x", "R"}}); }, "listed twice");
  refuses([&] { data_parallel(graph, mesh, "tp"); }, "tp");

  const AnyShardedView given = spread({{3}, {1, 2, 3}}, mesh, "S(0)");
  const Program program = compile(graph, mesh, {{"x", given}});
  refuses([&] { program["z"]; }, "it has 'x' 'y'");
  refuses([&] { program.bind("x", replicate(given)); }, "to 'x', which is f64 (3) as S(0)");
  program.bind("x", program["y"]);
  refuses(program, "writes 'y', which shares memory with 'x'");
  program.bind("x", given);
  program();
  CHECK(relative_error(collect(program["y"]), {{3}, {2, 3, 4}}) == 0);

  if (!mesh.settings().check) return;
  refuses([&] { compile(graph, mesh, {{"x", mesh.rank() == 2 ? "R" : "S(0)"}}); }, "compile");
}

TEST_CASE("Views of a program may overlap, as they may on some ranks alone", "[program]") {
  const Mesh mesh(MPI_COMM_WORLD, "x=3", {0, 1, 3});
  const AnyShardedView all = spread({{6}, {1, 2, 3, 4, 5, 6}}, mesh, "S(0)");
  const AnyShardedView front = slice(all, 0, 0, 4);
  const AnyShardedView back = slice(all, 0, 3, 6);
  Graph graph;
  const Value x = graph.input<double>("x", {4});
  const Value w = graph.parameter<double>("w", {3});
  graph.update(w, w, 10);
  graph.output("total", sum(x * x));
  graph.output("y", w + 1);
  const Program program = compile(graph, mesh, {{"x", front}, {"w", back}});
  program();
  if (mesh.contains_me()) {
    CHECK(program["total"].item() == 30);
    CHECK(collect(all).values == std::vector<Number>{1, 2, 3, 40, 50, 60});
  }

  program.bind("y", back);  // Ranks outside the mesh refuse one View in two places too.
  CHECK_THAT(thrown<ShardingError>(program), ContainsSubstring("shares memory"));
}

TEST_CASE("a user's operation runs eagerly, and is cut only as it allows", "[program]") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Dense values{{2, 3}, {1, 2, 3, 4, 5, 6}};
  const AnyShardedView x = spread(values, mesh, "S(1)");
  const auto is = [](const AnyShardedView& view, const std::string& placed, const Dense& expected) {
    CHECK(to_string(view.sharding().placements()) == placed);
    CHECK(relative_error(collect(view), expected) == 0);
  };
  CustomOperation::Definition cubes = cubes_definition();
  const AnyShardedView s = spread({{3}, {1, 2, -1}}, mesh, "R");
  const Dense scaled{{2, 3}, {1, 16, -3, 4, 40, -6}};
  is(CustomOperation(cubes)(x, s), "S(1)", scaled);
  cubes.whole = "i";
  is(CustomOperation(cubes)(x, s), "R", scaled);
  const AnyShardedView rows = spread(values, mesh, "S(0)");
  CustomOperation{cubes}({x, s}, into(rows));
  is(rows, "S(0)", scaled);
  CHECK_THAT(thrown<ShardingError>([&] { CustomOperation{cubes}(x, slice(s, 0, 0, 1)); }),
             ContainsSubstring("expand it first"));

  const CustomOperation sums({.name = "sums",
                              .dims = "bi->bk",
                              .new_extents = {{'k', 2}},
                              .linearity = Linearity::in_each,
                              .kernel = first_sums});
  is(sums(x), "R", {{2, 2}, {1, 3, 4, 9}});
  is(sums(spread(values, mesh, "P")), "P(sum)", {{2, 2}, {1, 3, 4, 9}});
  const CustomOperation totals(
      {.name = "totals", .dims = "bi->b", .reduction = ReduceOp::sum, .kernel = row_totals});
  is(totals(Kokkos::DefaultExecutionSpace(), x), "P(sum)", {{2}, {6, 15}});
  CHECK_THAT(thrown<Error>([] { CustomOperation({.name = "none", .dims = "i->i"}); }),
             ContainsSubstring("needs a kernel"));
}

TEST_CASE("a user's sum of two types counts each input once", "[program]") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const CustomOperation mixed({.name = "mixed",
                               .dims = "i,i->i",
                               .linearity = Linearity::in_all_at_once,
                               .result_type = element_type_of<double>,
                               .kernel = add_floats});
  const AnyShardedView a = spread({{2}, {1, 2}}, mesh, "P");
  const AnyShardedView b = spread({{2}, {10, 20}}, mesh, "R", {element_type_of<float>});
  CHECK(relative_error(collect(mixed(a, b)), {{2}, {11, 22}}) == 0);
}

TEST_CASE("a step can be run again after its kernel has thrown", "[program]") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  bool fails = true;
  const CustomOperation totals(
      {.name = "totals", .dims = "bi->b", .kernel = [&](const auto&... arguments) {
         if (fails) throw Error("not now");
         row_totals(arguments...);
       }});
  Graph graph;
  const Value x = graph.input<double>("x", {4, 2});
  const Value w = graph.parameter<double>("w", {2});
  graph.update(w, sum(x, 0), 1, 1);  // Its reduction is under way when the kernel runs.
  graph.output("y", totals(x));
  const Program program = compile(graph, mesh, {{"x", spread(numbered({4, 2}, 0), mesh, "S(0)")}});
  CHECK(thrown<Error>(program) == "not now");
  fails = false;
  program();
  const Dense expected = reference_einsum("bi->i", {numbered({4, 2}, 0)});
  CHECK(relative_error(collect(program["w"]), expected) == 0);
}

TEST_CASE("a reduction with keepdim may have an output that is cut along that dim", "[program]") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  Graph graph;
  graph.output("y", sum(graph.input<double>("x", {50, 3}), 1, true));
  const Program program = compile(graph, mesh, {{"y", "S(1)"}});
  CHECK_THAT(program.explain(), ContainsSubstring("-> %1 as R"));
  set(program, "x", numbered({50, 3}, 0));
  program();
  CHECK(collect(program["y"]).values == reference_einsum("bi->b", {numbered({50, 3}, 0)}).values);
}
