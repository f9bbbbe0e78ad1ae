// Rounding errors and special values.
#include <cmath>
#include <limits>
#include <support/test.hpp>

#include "reference.hpp"

namespace ostraka::test {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
using Reals = std::vector<double>;

/// Equal, but for the bits of a NaN.
bool alike(const Reals& actual, const Reals& expected) {
  return std::ranges::equal(
      actual, expected, [](double a, double b) { return std::isnan(b) ? std::isnan(a) : a == b; });
}

/// The largest error in units in the last place; below `floor`, in those of `floor`.
template <class T>
double worst_ulps(const AnyShardedView& input, const AnyShardedView& result,
                  long double (*exact)(long double), T floor = std::numeric_limits<T>::min()) {
  const Reals x = reals_of(input), y = reals_of(result);
  double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double truth = exact(x[i]);
    const auto rounded = static_cast<T>(truth);
    if (!std::isfinite(rounded) || !std::isfinite(y[i])) {
      if (!alike({y[i]}, {rounded})) return inf;
      continue;
    }
    const int exponent = std::ilogb(std::max(std::abs(rounded), floor));
    const long double ulp = std::ldexp(1.0L, exponent + 1 - std::numeric_limits<T>::digits);
    worst = std::max(worst, static_cast<double>(std::abs(y[i] - truth) / ulp));
  }
  return worst;
}

template <class T>
void check_functions(const Mesh& mesh) {
  using Limits = std::numeric_limits<T>;
  Reals points{0.0, -0.0, inf, -inf, nan, Limits::max(), -Limits::max(), Limits::denorm_min(), 1};
  for (int i = 0; i < 5000; ++i) {
    const double u = std::fmod(i * 0.6180339887498949, 1.0);
    const double wide = std::exp2((2 * u - 1) * (Limits::max_exponent + Limits::digits));
    points.insert(points.end(), {wide, -wide, 12 * (u - 0.5), 80 * (u - 0.5), 0.5 + u,
                                 (u - 0.5) * 1.7 * Limits::max_exponent});
  }
  const AnyShardedView x = row_of(points, mesh, "S(0)", element_type_of<T>);
  using L = long double;
  CHECK(worst_ulps<T>(x, exp(x), [](L a) { return std::exp(a); }) < 1.5);
  CHECK(worst_ulps<T>(x, log(x), [](L a) { return std::log(a); }) < 1.5);
  CHECK(worst_ulps<T>(x, sqrt(x), [](L a) { return std::sqrt(a); }) < 0.51);
  CHECK(worst_ulps<T>(x, tanh(x), [](L a) { return std::tanh(a); }) < 3.5);
  CHECK(worst_ulps<T>(x, sin(x), [](L a) { return std::sin(a); }) < 2.5);
  CHECK(worst_ulps<T>(x, cos(x), [](L a) { return std::cos(a); }) < 2.5);
  const AnyShardedView angles = clamp(x, -1e6, 1e6);  // These take the vector loops.
  CHECK(worst_ulps<T>(angles, sin(angles), [](L a) { return std::sin(a); }) < 2.5);
  CHECK(worst_ulps<T>(angles, cos(angles), [](L a) { return std::cos(a); }) < 2.5);
  CHECK(worst_ulps<T>(x, erf(x), [](L a) { return std::erf(a); }) < 3.5);
  CHECK(worst_ulps<T>(
            x, sigmoid(x), [](L a) { return 1 / (1 + std::exp(-a)); },
            Limits::min() / Limits::epsilon() * 4) < 3.5);
  const auto exact_gelu = [](L a) {
    return a < -1e4 ? 0 : a * std::erfc(-a / std::sqrt(2.0L)) / 2;
  };
  // Next to the subnormal numbers it gives 0. The reference needs the wider type's extra bits.
  if (std::numeric_limits<L>::digits > Limits::digits + 10) {
    CHECK(worst_ulps<T>(x, gelu(x), exact_gelu, T(1e3) * Limits::min() / Limits::epsilon()) <
          (std::is_same_v<T, float> ? 80 : 8));
    const AnyShardedView near = maximum(x, -2);
    CHECK(worst_ulps<T>(near, gelu(near), exact_gelu) < 8);
  }
}

}  // namespace

TEST_CASE("real functions are good to a few ulp", "[kernels]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  check_functions<float>(mesh);
  check_functions<double>(mesh);
}

TEST_CASE("the modulus of a complex number is good to an ulp or two, at any size", "[kernels]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const bool is_single = GENERATE(true, false);
  const int widest = is_single ? 126 : 1022, digits = is_single ? 24 : 53;
  Dense z;
  for (int exponent = -widest; exponent < widest; ++exponent) {
    for (const double ratio : {0.0, 0x1p-20, 0.75, -1.0})
      z.values.emplace_back(std::ldexp(-1.25, exponent), std::ldexp(ratio, exponent));
  }
  const auto finite = std::ssize(z.values);
  z.values.insert(z.values.end(), {{0, 0}, {-inf, nan}, {nan, inf}, {1, nan}});
  z.shape = {std::ssize(z.values)};
  const Reals moduli = reals_of(
      abs(spread(z, mesh, "S(0)",
                 {is_single ? element_type_of<std::complex<float>> : element_type_of<Number>})));
  double worst = 0;
  for (std::int64_t i = 0; i < finite; ++i)
    worst = std::max(worst, std::abs(moduli[i] / std::abs(z.values[i]) - 1));
  CHECK(worst <= std::ldexp(2.0, 1 - digits));
  CHECK(alike({moduli.begin() + finite, moduli.end()}, {0, inf, inf, nan}));
}

TEST_CASE("small whole powers are those of the C library", "[kernels]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const Reals bases{0.0, -0.0, 1, -1, 1.5, -2.25, 3, 0x1p-600, 0x1p600, inf, -inf, nan};
  for (int exponent = 0; exponent <= 8; ++exponent) {
    const Reals powers = reals_of(pow(row_of(bases, mesh, "S(0)"), exponent));
    for (std::size_t i = 0; i < bases.size(); ++i) {
      INFO(bases[i] << " to the " << exponent);
      const double expected = std::pow(bases[i], exponent);
      CHECK((alike({powers[i]}, {expected}) || powers[i] == Approx(expected).epsilon(1e-15)));
    }
  }
}

TEST_CASE("long float sums lose next to nothing", "[kernels]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  constexpr int n = 1 << 21;
  ShardedView<float**> x("x", mesh, {n, 3}, "S(0)");
  fill(x, 0.1F);
  const double column = double(0.1F) * n;
  CHECK(sum(x).item<double>() == Approx(3 * column).epsilon(2e-6));
  CHECK(dot(x, x).item<double>() == Approx(0.3 * column).epsilon(2e-6));
  CHECK(norm(x).item<double>() == Approx(std::sqrt(0.3 * column)).epsilon(2e-6));
  for (const double total : reals_of(sum(x, 0))) CHECK(total == Approx(column).epsilon(2e-6));
}

TEST_CASE("results too large for the cache are right", "[kernels]") {
  const Mesh mesh(MPI_COMM_WORLD, "1", {0});
  ShardedView<float**, Kokkos::LayoutRight> x("x", mesh, {2100, 1001}, "R");
  ShardedView<float*> row("row", mesh, {1001}, "R");
  const auto expected = redistribute(x, "R");
  fill(
      x, KOKKOS_LAMBDA(std::int64_t i, std::int64_t j) { return i + j % 2; });
  fill(
      row, KOKKOS_LAMBDA(std::int64_t j) { return j; });
  fill(
      expected, KOKKOS_LAMBDA(std::int64_t i, std::int64_t j) { return i + j % 2 + j; });
  CHECK(allclose(x + row, expected, 0, 0));
  fill(
      expected, KOKKOS_LAMBDA(std::int64_t, std::int64_t j) {
        return (j % 2 == 0 ? 1 : M_E) / (501 + 500 * M_E);
      });
  CHECK(allclose(softmax(x, 1), expected, 1e-5, 0));
}

TEST_CASE("16-bit floats are computed in float and rounded once", "[kernels]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const AnyShardedView ones = row_of(Reals(4096, 1), mesh, "R", element_type_of<bfloat16>);
  CHECK(sum(ones).item() == 4096);
  CHECK(mean(row_of(Reals(100, 60000), mesh, "R", element_type_of<float16>)).item() == 60000);
  const AnyShardedView x = row_of({3, -4, 0.5}, mesh, "S(0)", element_type_of<float16>);
  CHECK((x * x).element_type() == element_type_of<float16>);
  CHECK(norm(x * row_of({1000, 1000, 0}, mesh, "R", element_type_of<float16>)).item() == 5000);
  CHECK(argmin(x).item() == 1);
  relu(x, into(x, 2, 1));
  CHECK(reals_of(x) == Reals{9, -4, 1.5});
}

TEST_CASE("NaN, infinities and ties follow PyTorch", "[kernels]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const std::string placement = GENERATE("R", "S(0)", "BC(0,1)");
  const int padding = GENERATE(0, 150);
  const auto padded = [&](Reals values, double with) {
    values.insert(values.end(), padding, with);
    return values;
  };
  const auto row = [&](const Reals& values, double with) {
    return row_of(padded(values, with), mesh, placement);
  };

  const AnyShardedView spoilt = row({1, inf, nan, -inf, nan}, 0);
  CHECK(std::isnan(max(spoilt).item()));
  CHECK(std::isnan(min(spoilt).item()));
  CHECK(std::isnan(norm(spoilt).item()));
  CHECK(argmax(spoilt).item() == 2);
  CHECK(argmin(spoilt).item() == 2);
  CHECK(alike(reals_of(relu(spoilt)), padded({1, inf, nan, 0, nan}, 0)));
  CHECK(alike(reals_of(maximum(2, spoilt)), padded({2, inf, nan, 2, nan}, 2)));
  CHECK(alike(reals_of(minimum(spoilt, 2)), padded({1, 2, nan, -inf, nan}, 0)));
  CHECK(argmax(row({1, 5, 5, 0, 5}, 5)).item() == 1);
  CHECK(argmax(row({-inf, -inf}, -inf)).item() == 0);

  const AnyShardedView masked = row({-inf, -inf, -inf, 1e300, 1e300}, -inf);
  CHECK(alike(reals_of(softmax(masked, 0)), padded({0, 0, 0, 0.5, 0.5}, 0)));
  CHECK(reals_of(log_softmax(masked, 0))[0] == -inf);
  CHECK(reals_of(log_softmax(masked, 0))[3] == Approx(-M_LN2));
  CHECK(alike(reals_of(softmax(row({-inf}, -inf), 0)), padded({nan}, nan)));

  CHECK(norm(row({0x3p1000, 0x4p1000}, 0)).item() == 0x5p1000);
  CHECK(norm(row({0x3p-1070, 0x4p-1070}, 0)).item() == 0x5p-1070);
  CHECK(norm(row({0}, 0)).item() == 0);
  CHECK(norm(row({1, -inf}, 0)).item() == inf);

  CHECK(allclose(masked, masked));
  CHECK(!allclose(spoilt, spoilt));
  CHECK(!allclose(row({1, 1e300}, 0), row({1, inf}, 0)));
  CHECK(allclose(row({1, 100}, 0), row({1, 100.0005}, 0)));
  CHECK(!allclose(row({1, 100}, 0), row({1, 100.002}, 0)));
}

TEST_CASE("integers wrap, and dividing them never traps", "[kernels]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const auto row = [&](const Reals& values) {
    return row_of(values, mesh, "S(0)", element_type_of<std::int32_t>);
  };
  const AnyShardedView x = row({-0x1p31, -7, 7, 0x1p31 - 1});
  CHECK(reals_of(x / row({-1, 2, 0, 1})) == Reals{-0x1p31, -3, 0, 0x1p31 - 1});
  CHECK(reals_of(x + 1) == Reals{1 - 0x1p31, -6, 8, -0x1p31});
  CHECK(reals_of(abs(x)) == Reals{-0x1p31, 7, 7, 0x1p31 - 1});
  CHECK(reals_of(pow(row({-1, 1, 2, 0}), -3)) == Reals{-1, 1, 0, 0});
  constexpr std::int64_t odd = (std::int64_t{1} << 62) + 1;
  CHECK(max(cast<std::int64_t>(x) * 0 + odd).item<std::int64_t>() == odd);
}

}  // namespace ostraka::test
