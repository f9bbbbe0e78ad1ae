// The loops of formulas in each instruction set, against the C library and published answers.
#include <cmath>
#include <cstring>
#include <limits>

#include "arrays.hpp"
#include "kernels/map/formula.hpp"
#include "kernels/random/random_formula.hpp"
#include "support/test.hpp"

namespace ostraka::test {
namespace {

template <class Definition, class T, class Result = T>
std::vector<Result> row_of(const std::vector<T>& a, const std::vector<T>& b) {
  std::vector<Result> result(a.size());
  const std::array operands{reinterpret_cast<const std::byte*>(a.data()),
                            reinterpret_cast<const std::byte*>(b.data())};
  detail::formula<Definition>(element_type_of<T>)
      .on_host(nullptr, operands.data(), reinterpret_cast<std::byte*>(result.data()),
               std::ssize(a));
  return result;
}

/// In units in the last place. Where the reference is no finite number, or 0, only it will do.
template <class Definition, class T>
double worst_error(const std::vector<T>& a, const std::vector<T>& b,
                   long double (*reference)(long double, long double)) {
  const std::vector<T> got = row_of<Definition>(a, b);
  double worst = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const long double exact = reference(a[i], b[i]);
    const auto rounded = T(exact);
    const bool is_same = std::isnan(rounded)
                             ? std::isnan(got[i])
                             : got[i] == rounded && std::signbit(got[i]) == std::signbit(rounded);
    const T ulp = std::nextafter(std::abs(rounded), T(INFINITY)) - std::abs(rounded);
    const auto error = double(std::abs(got[i] - exact) / ulp);
    if (!is_same) worst = std::isfinite(error) && exact != 0 ? std::max(worst, error) : HUGE_VAL;
  }
  return worst;
}

template <class T>
void check_functions() {
  namespace formulas = detail::formulas;
  using Limits = std::numeric_limits<T>;
  const auto power = [](long double x, long double y) { return std::pow(x, y); };
  std::mt19937_64 random(9);
  std::uniform_real_distribution<T> unit(-1, 1);
  std::vector<T> x, y, wide;
  for (int i = 0; i < 4000; ++i) {  // Any base, and any exponent that keeps the power in range.
    x.push_back(std::exp(unit(random) * (i % 3 == 0 ? T(80) : i % 3 == 1 ? T(1) : T(0.01))));
    wide.push_back(unit(random) * T(0.69) * Limits::max_exponent);
    y.push_back(wide.back() / std::log(x.back()));
  }
  CHECK(worst_error<formulas::Pow>(x, y, power) < 1);
  CHECK(worst_error<formulas::Exp>(wide, y,
                                   [](long double a, long double) { return std::exp(a); }) < 1.5);
  CHECK(worst_error<formulas::Log>(x, y, [](long double a, long double) { return std::log(a); }) <
        1.5);

  const std::vector<T> special{
      0, 0.5, 1, 1.5, 2, 3, 4, 1e30F, Limits::denorm_min(), Limits::max(), INFINITY, NAN};
  x.clear(), y.clear();
  for (std::size_t i = 0; i < 4 * special.size() * special.size(); ++i) {
    x.push_back(special[i / 4 % special.size()] * (i % 2 == 0 ? 1 : -1));
    y.push_back(special[i / 4 / special.size()] * (i % 4 < 2 ? 1 : -1));
  }
  CHECK(worst_error<formulas::Pow>(x, y, power) < 1);
  for (int n = 0; n <= 7; ++n)
    CHECK(worst_error<formulas::SmallPower>(x, std::vector<T>(x.size(), n), power) < 4);

  x.clear(), y.clear(), wide.clear();
  for (int base = -300; base <= 300; ++base) {
    double exact = base;
    for (int n = 1; n < 60 && std::abs(exact) < std::ldexp(1, Limits::digits); ++n, exact *= base) {
      x.push_back(T(base)), y.push_back(T(n)), wide.push_back(T(exact));
    }
  }
  CHECK(row_of<formulas::Pow>(x, y) == wide);
}

template <class T>
void check_complex_comparisons() {
  const std::vector<T> parts{0, T(-0.0), 1, INFINITY, NAN};
  std::vector<std::complex<T>> a, b;
  for (std::size_t i = 0; i < 625; ++i) {
    a.emplace_back(parts[i % 5], parts[i / 5 % 5]);
    b.emplace_back(parts[i / 25 % 5], parts[i / 125]);
  }
  const auto equal = row_of<detail::formulas::Eq, std::complex<T>, std::uint8_t>(a, b);
  const auto unequal = row_of<detail::formulas::Ne, std::complex<T>, std::uint8_t>(a, b);
  for (std::size_t i = 0; i < a.size(); ++i) {
    REQUIRE(equal[i] == int(a[i] == b[i]));
    REQUIRE(unequal[i] == int(a[i] != b[i]));
  }
}

/// The numbers at positions `first + i * step`.
std::vector<Wide> drawn(const detail::Launcher& launcher, const detail::Draw& draw,
                        ElementType type, std::int64_t first, std::int64_t step,
                        std::int64_t count) {
  std::mt19937_64 random(1);
  const Array result(type, {count}, random);
  const detail::TypedFormula formula = random_formula(draw, type);
  detail::Pass pass{&formula, {result.for_pass().tensor, detail::PassArray::position().tensor}};
  pass.tensors[1].constant = constant_of(detail::Number::of(first), element_type_of<std::int64_t>);
  pass.nest.add({count, {{result.for_pass().strides[0], step}}});
  run_pass(launcher, pass);
  Kokkos::fence();
  std::vector<Wide> values;
  for (std::int64_t i = 0; i < count; ++i) values.push_back(result.get({i}));
  return values;
}

}  // namespace

TEST_CASE("pow, exp and log are as good as the docs say", "[host]") {
  check_functions<float>();
  check_functions<double>();
}

TEST_CASE("random numbers are Philox's, with the same bits on the host and the device",
          "[host][device]") {
  const Kokkos::DefaultExecutionSpace exec;
  // Random123's known answer for a counter and a key of zeros.
  const std::array<std::uint32_t, 4> words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
  const std::vector<Wide> first =
      drawn({}, {0, false, 0, 1, 0, 0, 1}, element_type_of<float>, 0, 1, 4);
  for (int i = 0; i < 4; ++i) CHECK(first[i].real() == std::ldexp(words[i] >> 8, -24));

  for (const ElementType type :
       {element_type_of<float>, element_type_of<double>, element_type_of<float16>,
        element_type_of<std::complex<float>>, element_type_of<Wide>}) {
    for (const bool normal : {false, true}) {
      const detail::Draw draw{0x123456789abcdef, normal, -1, 3, 0, -1, 2};
      for (const std::int64_t step : {1, 2, 7}) {
        CHECK(drawn({}, draw, type, (std::int64_t{1} << 34) - 301, step, 777) ==
              drawn({exec, true}, draw, type, (std::int64_t{1} << 34) - 301, step, 777));
      }
    }
  }
}

TEST_CASE("complex numbers are equal if both parts are", "[host]") {
  check_complex_comparisons<float>();
  check_complex_comparisons<double>();
}

}  // namespace ostraka::test
