#include <support/test.hpp>

#include "reference.hpp"

#define CHECK_REFUSED(call, text) \
  CHECK_THAT(thrown<ShardingError>([&] { call; }), ContainsSubstring(text))

namespace ostraka::test {

TEST_CASE("a wrong operation is refused on every rank, and writes nothing") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const Mesh other(MPI_COMM_WORLD, "1", {0});
  const AnyShardedView x = spread(numbered({4, 3}, 0), mesh, "S(0)", {}, "x");
  const AnyShardedView whole = cast<int>(x), flags = gt(x, 0), z = cast<Number>(x);
  const AnyShardedView column = sum(x, 1);

  CHECK_REFUSED(add(x, column),
                "add of 'x' (4, 3), 'sum' (4): the shapes (4, 3) and (4) do not broadcast");
  CHECK_REFUSED(add(x, whole, into(x)), "f64 and i32; cast");
  CHECK_REFUSED(add(x, redistribute(x, other, "R")), "redistribute them to one mesh");
  CHECK_REFUSED(sum(x, 0, into(x)), "the result is f64 (3), but the output is f64 (4, 3)");
  CHECK_REFUSED(exp(whole), "not defined for i32; cast to one of f32, f64, c64, c128");
  CHECK_REFUSED(mean(whole), "not defined for i32");
  CHECK_REFUSED(sum(flags), "not defined for bool");
  CHECK_REFUSED(max(z), "not defined for c128");
  CHECK_REFUSED(cast<double>(z), "c128 cannot be converted to f64");
  CHECK_REFUSED(where(x, x, x), "the condition holds f64");
  CHECK_REFUSED(gt(x, 0, into(flags, 2)), "bool cannot be scaled");
  CHECK_REFUSED(neg(whole, into(whole, 0.5)), "alpha is not a value");
  mul(whole, 3);  // Its plan must not serve the next two.
  CHECK_REFUSED(mul(whole, 0.5), "0.5 is not a value of the elements' type, i32");
  CHECK_REFUSED(mul(whole, std::int64_t{1} << 40), "1099511627776 is not a value");
  CHECK_REFUSED(mul(x, Number(0, 1)), "0+1i is not a value");
  CHECK_REFUSED(sum(x, 2), "there is no dim 2");
  CHECK_REFUSED(sum(x, {1, -1}), "dim 1 is given twice");
  CHECK_REFUSED(softmax(x, -3), "there is no dim -3");
  CHECK_REFUSED(argmax(row_of({}, mesh, "S(0)")), "no elements");
  CHECK_REFUSED(dot(x, column), "differ");
  CHECK_REFUSED(allclose(x, x, -1), "rtol");
  CHECK_REFUSED(x.item(), "exactly one element");
  const auto same = KOKKOS_LAMBDA(float a) { return a; };
  CHECK_REFUSED(transform(x, same), "operand 0 holds f64, but the function takes f32");
  CHECK_THROWS_AS(exp(AnyShardedView()), Error);
  CHECK(relative_error(collect(x), numbered({4, 3}, 0)) == 0);
}

TEST_CASE("the guard forbids the moves that an operation would make") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const AnyShardedView rows = spread(numbered({8, 8}, 0), mesh, "S(0)", {}, "rows");
  const AnyShardedView columns = redistribute(rows, "S(1)"), copies = redistribute(rows, "R");
  const AnyShardedView totals = sum(copies, 0);
  const auto message = [](const auto& call) { return thrown<ImplicitRedistribution>(call); };

  const ExplicitRedistribution guard({.enable = true});
  CHECK(received_during(mesh, [&] {
          CHECK_THAT(message([&] { add(rows, columns); }),
                     ContainsSubstring("add would move operand 1"));
          CHECK_THAT(message([&] { exp(sum(rows, 0)); }), ContainsSubstring("from P(sum) to R"));
          CHECK_THAT(message([&] { sum(rows, 0, into(totals)); }), ContainsSubstring("its result"));
          CHECK_THAT(message([&] { softmax(rows, 0); }), ContainsSubstring("row statistics"));
          softmax(rows + copies, 1);
          sum(rows, 0) + totals;
        }) == 0);
  const ExplicitRedistribution strict({.enable = true, .strict = true});
  CHECK_THAT(message([&] { add(rows, copies); }), ContainsSubstring("from R to S(0)"));
  add(rows, rows, into(rows, 2, 1));
}

TEST_CASE("with checking on, ranks that differ in an operation all throw") {
  Settings settings;
  settings.check = true;
  const WithSettings with(settings);
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const AnyShardedView x = spread(numbered({8, 8}, 0), mesh, "S(0)");
  const int odd = mesh.rank() == 2 ? 1 : 0;
  CHECK_THAT(thrown<Error>([&] { add(x, 0.25 + odd); }), ContainsSubstring("add(_, 1.25)"));
  CHECK_THAT(thrown<Error>([&] { softmax(x, odd); }), ContainsSubstring("rank 2"));
  CHECK_THAT(thrown<Error>([&] { sum(x, 5 * odd); }), ContainsSubstring("no dim 5"));
  CHECK_THAT(thrown<Error>([&] { neg(x, into(x, 1, odd)); }), ContainsSubstring("rank 2"));
  CHECK(sum(softmax(x, 0)).item() == Approx(8));
}

}  // namespace ostraka::test
