#include <cmath>
#include <numbers>
#include <support/test.hpp>

#include "random/philox.hpp"
#include "step.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

constexpr std::array floating_types{
    element_type_of<float>,    element_type_of<double>,
    element_type_of<float16>,  element_type_of<std::complex<float>>,
    element_type_of<bfloat16>, element_type_of<std::complex<double>>};

using FourWords = std::array<std::uint32_t, 4>;

FourWords philox_of(const FourWords& counter, std::uint64_t key) {
  const auto [a, b, c, d] =
      detail::draws::philox({counter[0], counter[1], counter[2], counter[3]}, key);
  return {a, b, c, d};
}

double fraction_of(std::uint32_t high, std::uint32_t low) {
  return std::ldexp(high >> 5U, -27) + std::ldexp(low >> 6U, -53);
}

AnyShardedView line_of(std::int64_t elements, ElementType type, Space space = Space::device) {
  return {"line", Mesh(MPI_COMM_SELF, "1"), {elements}, "R", type, {space}};
}

}  // namespace

TEST_CASE("Philox gives its published answers", "[random][serial]") {
  CHECK(philox_of({}, 0) == FourWords{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(philox_of({~0U, ~0U, ~0U, ~0U}, ~std::uint64_t{0}) ==
        FourWords{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(philox_of({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822) ==
        FourWords{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("values follow from Philox by the usual formulas", "[random][serial]") {
  const std::uint64_t seed = 0x123456789abcdef;
  const auto drawn = [&](ElementType type, bool normal) {
    const AnyShardedView x = line_of(40000, type);
    normal ? fill_normal(x, seed) : fill_uniform(x, seed);
    return collect(x).values;
  };
  const auto normal_error = [](const Number* pair, double tail, double turn, std::uint32_t word) {
    const double angle = (word % 4 + turn - 0.5) * std::numbers::pi / 2;
    return std::abs(Number(pair[0].real(), pair[1].real()) -
                    std::polar(std::sqrt(-2 * std::log(tail)), angle));
  };
  const auto floats = drawn(element_type_of<float>, false);
  const auto doubles = drawn(element_type_of<double>, false);
  const auto normal_floats = drawn(element_type_of<float>, true);
  const auto normal_doubles = drawn(element_type_of<double>, true);
  int wrong = 0;
  double float_error = 0;
  double double_error = 0;
  for (std::uint32_t block = 0; block < 10000; ++block) {
    FourWords words = philox_of({block, 0, 0, 0}, seed);
    for (int k = 0; k < 4; ++k) wrong += floats[4 * block + k] != std::ldexp(words[k] >> 8U, -24);
    wrong += doubles[2 * block + 1] != fraction_of(words[2], words[3]);

    words = philox_of({block, 0, 1, 0}, seed);
    const float tail = static_cast<float>(words[2] >> 1U) * 0x1p-31F + 0x1p-32F;
    float_error = std::max(float_error, normal_error(&normal_floats[4 * block + 2], tail,
                                                     std::ldexp(words[3] >> 8U, -24), words[3]));
    double_error = std::max(double_error, normal_error(&normal_doubles[2 * block],
                                                       fraction_of(words[0], words[1]) + 0x1p-54,
                                                       fraction_of(words[2], words[3]), words[3]));
  }
  CHECK(wrong == 0);
  CHECK(float_error < 2e-6);
  CHECK(double_error < 1e-14);
}

TEST_CASE("a seed gives the same bits on every processor", "[random][serial]") {
  const Space space = GENERATE(Space::host, Space::device);
  std::uint64_t hash = 0;
  for (const ElementType type : floating_types) {
    const AnyShardedView x = line_of(5000, type, space);
    for (const bool normal : {false, true}) {
      normal ? fill_normal(x, 7, 0.1, 1.7) : fill_uniform(x, 7, -0.3, 2.2);
      for (const Number value : collect(x).values) {
        for (const double part : {value.real(), value.imag()}) {
          hash = (hash ^ hash >> 31U) * 1000003 + detail::same_bits<std::uint64_t>(part);
        }
      }
    }
  }
  CHECK(hash == 0x43ec92d95675fa98);  // As recorded on x86-64.
}

TEST_CASE("the values have the range and the moments that were asked for", "[random][serial]") {
  const ElementType type = floating_types[GENERATE(range(0, 6))];
  const bool is_complex = type.kind >= ElementKind::complex64;
  const AnyShardedView x = line_of(200000, type);
  const auto check_moments = [&](Number mean, double variance) {
    Number sum = 0;
    double squares = 0;
    for (const Number value : collect(x).values) {
      sum += value;
      squares += std::norm(value - mean);
    }
    CHECK(std::abs(sum / 2e5 - mean) < 0.01 * std::sqrt(variance));
    CHECK(squares / 2e5 == Approx(variance).epsilon(0.015));
  };
  fill_normal(x, 1, 3, 2);
  check_moments(3, 4);
  fill_uniform(Kokkos::DefaultExecutionSpace(), x, 2, -1.3, 1);
  check_moments({-0.15, is_complex ? -0.15 : 0}, 2.3 * 2.3 / (is_complex ? 6 : 12));
  CHECK(std::ranges::all_of(collect(x).values,
                            [](Number value) { return value.real() >= -1.3 && value.real() < 1; }));
}

TEST_CASE("positions past 2^32 blocks have their own values", "[random]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  if (mesh.rank() != 1) return;
  Indices sizes(mesh.size());
  sizes[0] = (std::int64_t{1} << 34) - 4;
  sizes[1] = 64;
  const AnyShardedView x("x", mesh, {sizes[0] + 64}, {Shard(0, sizes)}, element_type_of<float>,
                         {Space::host});
  fill_uniform(x, 5);
  const auto* values = static_cast<const float*>(x.data());
  CHECK(values[0] == std::ldexp(philox_of({~0U, 0, 0, 0}, 5)[0] >> 8U, -24));
  CHECK(values[4] == std::ldexp(philox_of({0, 1, 0, 0}, 5)[0] >> 8U, -24));
}

TEST_CASE("a seed gives one tensor under any sharding and strides", "[random][property]") {
  const Mesh world(MPI_COMM_WORLD, "-1");  // It keeps the set-up that all meshes share.
  for (int seed = 0; seed < 150; ++seed) {
    RandomShardings random(seed);
    const Mesh mesh = first_ranks(random.mesh(random.between(1, world_size())));
    const Indices shape = random.one_in(4) ? Indices{3, 2100} : random.shape(4, 9);
    const ElementType type = floating_types[random.between(0, 5)];
    ReduceOp op = random.op();
    if (op == ReduceOp::avg || type.kind >= ElementKind::complex64) op = ReduceOp::sum;
    const int dims = static_cast<int>(shape.size());
    const Order order = random.one_in(2) ? Order::right(dims) : Order(random.rank_list(dims, dims));
    AnyShardedView x("x", mesh, shape, random.sharding(mesh.shape(), shape, op), type,
                     {Space::device, order});
    const AnyShardedView part = dims > 0 ? random_slice(random, shape)(x) : x;
    if (random.one_in(3) && !detail::tensor_of(part).piece.read_only) x = part;
    INFO("seed " << seed << ": " << x.sharding());
    const AnyShardedView line = line_of(x.sharding().elements(), type);
    for (const AnyShardedView& view : {x, line}) {
      seed % 2 == 0 ? fill_uniform(view, seed, -2, 5) : fill_normal(view, seed, 1, 3);
    }
    REQUIRE(holds(x, {x.sharding().global_shape(), collect(line).values}));
  }
}

TEST_CASE("fills that make no sense are refused", "[random][serial]") {
  const AnyShardedView x = line_of(3, element_type_of<float16>);
  CHECK_THAT(thrown<ShardingError>([] { fill_normal(line_of(3, element_type_of<int>), 0); }),
             ContainsSubstring("fill_normal of 'line'") && ContainsSubstring("floating-point"));
  CHECK_THROWS_AS(fill_uniform(x, 0, 1, 0), ShardingError);
  CHECK_THROWS_AS(fill_uniform(x, 0, 0, 1e6), ShardingError);
  CHECK_THROWS_AS(fill_uniform(x, 0, 1.00001, 1.00002), ShardingError);
  CHECK_THROWS_AS(fill_normal(x, 0, NAN), ShardingError);
  CHECK_THROWS_AS(fill_normal(x, 0, 0, -1), ShardingError);
}
