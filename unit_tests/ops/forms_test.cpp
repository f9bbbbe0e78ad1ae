// The less usual ways to write an einsum and to take its result. Answers are NumPy's and PyTorch's.
#include <support/test.hpp>

#include "dense.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

/// As opt_einsum's `get_symbol`, which goes on from U+00C0 after the letters.
std::string symbol(int number, int first_beyond = 0xC0) {
  if (number < 52) return {static_cast<char>(number < 26 ? 'a' + number : 'A' + number - 26)};
  const int code = first_beyond + number - 52;
  return {static_cast<char>(0xC0 + code / 64), static_cast<char>(0x80 + code % 64)};
}

std::string chain_of(int matrices, int first_beyond) {
  std::string text;
  for (int k = 0; k < matrices; ++k) {
    text += (k == 0 ? "" : ",") + symbol(k, first_beyond) + symbol(k + 1, first_beyond);
  }
  return text;
}

}  // namespace

TEST_CASE("an ellipsis that the result lacks is summed over") {
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  Dense cube{{3, 3, 3}, {}};
  for (int i = 0; i < 27; ++i) cube.values.emplace_back(i);
  const AnyShardedView x = spread(cube, mesh, GENERATE("S(0),S(2)", "S(1),P"));
  CHECK(collect(einsum("i...->i", x)).values == std::vector<Number>{36, 117, 198});
  CHECK(collect(einsum("...i->i", x)).values == std::vector<Number>{108, 117, 126});
  CHECK(einsum("...->", x).item() == 351);
  CHECK(einsum("...,...->", x, spread({{3}, {1, 0, 2}}, mesh, "R")).item() == 360);
}

TEST_CASE("labels go on past the letters") {
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  const auto [matrices, first_beyond] = GENERATE(table<int, int>({{60, 0x3B1}, {64, 0xC0}}));
  const std::vector shears(matrices, spread({{2, 2}, {1, 1, 0, 1}}, mesh, "S(0),S(1)"));
  const std::string chain = chain_of(matrices, first_beyond);
  const std::string last = symbol(matrices, first_beyond);
  const Number n = matrices;
  CHECK(collect(einsum(chain + "->" + last + "a", shears)).values ==
        std::vector<Number>{1, 0, n, 1});
  CHECK(collect(einsum(chain, shears)).values == std::vector<Number>{1, n, 0, 1});
  CHECK_THAT(Einsum(chain, shears).explain(), ContainsSubstring("->a" + last + ","));
}

TEST_CASE("an einsum of over 52 labels has a gradient") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  Graph graph;
  const Value shear = graph.input<double>("shear", {2, 2});
  const Value first = graph.input<double>("first", {2, 2});
  std::vector operands(56, shear);
  operands[0] = first;
  graph.output("slope", gradients(einsum(chain_of(56, 0xC0) + "->", operands), {first})[0]);
  const Program program =
      compile(graph, mesh, {{"shear", spread({{2, 2}, {1, 1, 0, 1}}, mesh, "R")}});
  program();
  CHECK(collect(program["slope"]).values == std::vector<Number>{56, 1, 56, 1});
}

TEST_CASE("labels are characters, in the order of their code points") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Dense a = numbered({2, 3}, 0);
  const AnyShardedView x = spread(a, mesh, "S(1)");
  const Dense transposed = reference_einsum("ji", {a});
  for (const char* text : {"βα", "αz", "行列", "\xEF\xBB\xBFα...\xC2\xA0->...α"}) {
    CHECK(relative_error(collect(einsum(text, x)), transposed) == 0);
  }
  const auto refusal = [&](const std::string& text) {
    return thrown<Error>([&] { einsum(text, x); });
  };
  CHECK_THAT(refusal("αβ->γ"), ContainsSubstring("label 'γ' is in no operand"));
  CHECK_THAT(refusal("αβ→βα"), ContainsSubstring("at character 3, write '→' as '->'"));
  CHECK_THAT(refusal("i\xCE"), ContainsSubstring("a byte is not a letter"));
  CHECK_THAT(refusal(chain_of(128, 0xC0)), ContainsSubstring("over 128 labels"));
}

TEST_CASE("a new result converts to any layout, and shared memory only to its own") {
  using Right = ShardedView<double**, Kokkos::LayoutRight>;
  const Mesh mesh(MPI_COMM_WORLD, "x=3", {2, 0, 1});
  const Dense values = numbered({4, 4}, 0);
  const Dense transposed = reference_einsum("ji", {values});
  const Right a = spread(values, mesh, "S(0)", {.order = Order::right(2)});
  const auto is = [&](const Right& view, const Dense& expected) {
    CHECK(view.local().span_is_contiguous());
    return !mesh.contains_me() || relative_error(collect(view), expected) == 0;
  };
  CHECK(
      is(einsum("ik,kj->ij", transpose(a, 0, 1), a), reference_einsum("ki,kj", {values, values})));
  CHECK(is(transpose(a, 0, 1) + 0, transposed));
  CHECK(is(concat({transpose(a, 0, 1)}), transposed));
  CHECK(is(redistribute(transpose(a, 0, 1), "S(0)"), transposed));

  // A copy would lose the writes that are meant for the other handle.
  CHECK_THROWS_AS(Right(transpose(a, 0, 1)), ShardingError);
  const AnyShardedView kept = transpose(a, 0, 1) + 0;
  CHECK_THROWS_AS(Right(kept), ShardingError);
  CHECK_THROWS_AS(Right(AnyShardedView(kept)), ShardingError);
}
