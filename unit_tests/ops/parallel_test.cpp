// What crosses between ranks.
#include <cmath>
#include <support/test.hpp>

#include "product.hpp"

using namespace ostraka;
using namespace ostraka::test;

TEST_CASE("operands that fit move nothing", "[traffic]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const std::vector<std::array<std::string, 3>> cases{
      {"S(0)", "R", "S(0)"},             // data-parallel
      {"R", "S(1)", "S(1)"},             // column-parallel
      {"S(1)", "S(0)", "P(sum)"},        // row-parallel
      {"S(1)", "R", "P(sum)"},           // b is read in part
      {"BC(1,2)", "R", "P(sum)"},        // a part of b is copied
      {"SS(1,2)", "SS(0,2)", "P(sum)"},  //
      {"BC(0,2)", "R", "BC(0,2)"},       //
      {"P(avg)", "R", "P(avg)"},         //
      {"R", "R", "R"}};
  for (const auto& [of_a, of_b, of_c] : cases) {
    INFO(of_a << " times " << of_b);
    const Product product(mesh, of_a, of_b);
    AnyShardedView c;
    CHECK(received_during(mesh, [&] { c = einsum(Product::text, product.a, product.b); }) == 0);
    CHECK(to_string(c.sharding().placements()) == of_c);
    CHECK(product.is(c));
  }
}

TEST_CASE("a batched product with both batch dims cut sends no message") {
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  const std::vector<Dense> values{numbered({3, 5, 4, 6}, 0), numbered({3, 5, 6, 2}, 1)};
  const auto a = spread(values[0], mesh, "S(0),S(1)");
  const auto b = spread(values[1], mesh, "S(0),S(1)");
  const Traffic before = mesh.traffic();
  const auto c = einsum("abik,abkj->abij", a, b);
  CHECK(mesh.traffic() == before);
  CHECK(relative_error(collect(c), reference_einsum("abik,abkj->abij", values)) == 0);
}

TEST_CASE("a 2-D product receives no more than SUMMA", "[traffic]") {
  const WithSettings settings(
      {.workspace_bytes = GENERATE(64 << 20, 8 << 10), .cost_model = free_messages});
  const auto side = static_cast<std::int64_t>(std::lround(std::sqrt(world_size())));
  const std::int64_t p = world_size() == 16 ? GENERATE(4, 2) : side;
  const std::int64_t q = world_size() / p;
  const Mesh mesh(MPI_COMM_WORLD, {p, q});
  for (const auto [m, k, n] : {std::array{48, 48, 48}, {37, 53, 41}, {60, 12, 36}, {12, 90, 14}}) {
    for (const char* blocks : {"S(0),S(1)", "BC(0,3),BC(1,3)"}) {
      INFO(m << " x " << k << " x " << n << " as " << blocks << " on " << mesh);
      const Product product(mesh, blocks, blocks, m, k, n);
      const std::int64_t summa = (q - 1) * m * k + (p - 1) * k * n;
      const auto c = product.output(blocks);
      AnyShardedView d;
      CHECK(received_during(mesh, [&] { einsum(Product::text, product.a, product.b, into(c)); }) <=
            summa);
      CHECK(received_during(mesh, [&] { d = einsum(Product::text, product.a, product.b); }) <=
            summa);
      CHECK(product.is(c));
      CHECK(product.is(d));
    }
  }
}

TEST_CASE("an einsum finishes beside an open request") {
  const WithSettings settings({.workspace_bytes = 8 << 10, .shared_memory = SharedMemory::off});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Product product(mesh, "S(0)", "S(0)", 40, 50, 60);
  const Dense numbers = numbered({200, 200}, 0);
  const auto from = spread(numbers, mesh, "S(1)");
  const auto to = spread(numbered({200, 200}, 1), mesh, "BC(0,1)");
  const Redistribution move(from, to);
  Request request = move.start(from, to);
  const auto c = einsum(Product::text, product.a, product.b);
  request.wait();
  CHECK(product.is(c));
  CHECK(relative_error(collect(to), numbers) == 0);
}
