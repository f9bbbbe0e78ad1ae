#include <latch>
#include <support/test.hpp>
#include <thread>

#include "product.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

bool is_forbidden(const Product& product) {
  try {
    einsum(Product::text, product.a, product.b);
  } catch (const ImplicitRedistribution&) {
    return true;
  }
  return false;
}

}  // namespace

TEST_CASE("the guard names the move and the call that fixes it") {
  const WithSettings settings({.check = GENERATE(false, true)});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Product product(mesh, "S(0)", "S(0)", 40, 10, 7);
  const auto c = product.output("S(0)");
  const Einsum planned_outside(Product::text, product.a, product.b, into(c));
  const ExplicitRedistribution guard;
  const Traffic before = mesh.traffic();
  CHECK(thrown<ImplicitRedistribution>([&] { einsum(Product::text, product.a, product.b); }) ==
        "einsum 'ik,kj->ij' would move operand 1, 'b', (10, 7), from S(0) to R: call "
        "redistribute(b, \"R\") first");
  CHECK_THROWS_AS(planned_outside(product.a, product.b, into(c)), ImplicitRedistribution);
  CHECK_THROWS_AS(Einsum(Product::text, product.a, product.b), ImplicitRedistribution);
  CHECK(mesh.traffic() == before);
  CHECK(relative_error(collect(c), numbered({40, 7}, 2)) == 0);
  CHECK(product.is(einsum(Product::text, product.a, redistribute(product.b, "R"))));

  const Product rows(mesh, "S(1)", "S(0)", 3, 40, 3);
  CHECK_THAT(thrown<ImplicitRedistribution>(
                 [&] { einsum(Product::text, rows.a, rows.b, into(rows.output("R"))); }),
             ContainsSubstring("its result, (3, 3), from P(sum) to R"));
}

TEST_CASE("only a strict guard minds changes that send nothing") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const bool strict = GENERATE(false, true);
  const ExplicitRedistribution guard({.strict = strict});
  CHECK(is_forbidden(Product(mesh, "S(1)", "R")) == strict);
  CHECK(!is_forbidden(Product(mesh, "S(1)", "S(0,sizes=[3,3,3,1])")));
  CHECK(!is_forbidden(Product(mesh, "R", "R")));
  CHECK(is_forbidden(Product(mesh, "P", "P")));

  const Product on_rank_0(mesh, "S(0)", "S(1)", 1, 1, 1);
  const std::string outcome =
      thrown<ImplicitRedistribution>([&] { einsum("ij", on_rank_0.a, into(on_rank_0.b)); });
  CHECK(outcome.starts_with("einsum") == strict);
}

TEST_CASE("scopes nest, and belong to their thread") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Product product(mesh, "S(0)", "S(0)");
  {
    const ExplicitRedistribution outer({.enable = true, .strict = false, .mode = Mode::raise});
    {
      const ExplicitRedistribution lifted({.enable = false});
      CHECK(!is_forbidden(product));
    }
    CHECK(is_forbidden(product));
  }
  std::latch entered(1), checked(1);
  const std::jthread other([&] {
    const ExplicitRedistribution guard;
    entered.count_down();
    checked.wait();
  });
  entered.wait();
  const bool forbidden = is_forbidden(product);
  checked.count_down();
  CHECK(!forbidden);
}

TEST_CASE("a guard that warns lets the move happen") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Product product(mesh, "S(0)", "S(0)");
  std::vector<std::string> warnings;
  const LogSink earlier =
      set_log_sink([&](LogLevel, std::string_view text) { warnings.emplace_back(text); });
  const ExplicitRedistribution outer;
  const ExplicitRedistribution guard({.mode = Mode::warn});
  const auto c = einsum(Product::text, product.a, product.b);
  set_log_sink(earlier);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], ContainsSubstring("call redistribute("));
  CHECK(product.is(c));
}
