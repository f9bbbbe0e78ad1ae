// Each row program on random shapes and memory orders, against its textbook formula.
#include "kernels/reduce/row_pass.hpp"

#include <cmath>
#include <valarray>

#include "arrays.hpp"
#include "support/test.hpp"

namespace ostraka::test {
namespace {

using detail::row_programs::Name;
using Row = std::valarray<double>;

constexpr double norm_eps = 0.25;

Row textbook(Name program, bool is_centered, const Row& x, const Row& y, const Row& z) {
  const auto mean = [](const Row& row) { return row.sum() / double(row.size()); };
  const Row powers = std::exp(x), gap = x - (is_centered ? mean(x) : 0);
  const double deviation = std::sqrt(mean(gap * gap) + norm_eps);
  const Row unit = gap / deviation, pull = y * z;
  switch (program) {
    case Name::normalize:
      return unit * y + z;
    case Name::normalize_backward:
      return (pull - (is_centered ? mean(pull) : 0) - unit * mean(pull * unit)) / deviation;
    case Name::softmax:
      return powers / powers.sum();
    case Name::softmax_backward:
      return y * (x - Row(x * y).sum());
    case Name::log_softmax:
      return x - std::log(powers.sum());
    case Name::log_softmax_backward:
      return x - std::exp(y) * x.sum();
    default:
      return Row(std::log(powers.sum()), x.size());
  }
}

/// Whether the pass ran.
bool check_row_pass(const detail::Launcher& launcher, std::mt19937_64& random, std::int64_t volume,
                    bool may_decline) {
  const ElementType type = std::array{element_type_of<float>, element_type_of<double>,
                                      element_type_of<float16>}[below(random, 3)];
  const Index extents = random_shape(random, 1 + below(random, 3), volume);
  const auto program = Name(below(random, 7));
  const bool is_norm = program == Name::normalize || program == Name::normalize_backward;
  const bool is_backward =
      program == Name::softmax_backward || program == Name::log_softmax_backward;
  const bool summarizes = program == Name::log_sum_exp;
  const std::int64_t beta = !summarizes && below(random, 4) == 0 ? 2 : 0;
  const detail::RowPass rows{
      program,
      // What may decline is a softmax, whose rows have one dim.
      may_decline ? 1U << below(random, std::ssize(extents))
                  : 1 + detail::DimSet(below(random, (1 << extents.size()) - 1)),
      norm_eps, is_norm && below(random, 2) == 0 ? detail::row_programs::Normalize::centering : 0,
      blend_of(detail::Number::of(1), detail::Number::of(beta), detail::computed_as(type)),
      may_decline};
  Index kept = extents, along = extents;
  for (std::size_t dim = 0; dim < kept.size(); ++dim)
    (detail::has_dim(rows.dims, int(dim)) ? kept : along)[dim] = 1;

  const Array x(type, extents, random), y(type, is_norm ? along : extents, random),
      z(type, extents, random);
  const bool in_place = !summarizes && beta == 0 && below(random, 4) == 0;
  const Array result = in_place ? x
                                : Array(summarizes ? element_type_of<double> : type,
                                        summarizes ? kept : extents, random);
  const Array expected(element_type_of<double>, extents, random);
  std::size_t length = 0;
  for_each_index(along, [&](const Index& /*step*/) { ++length; });
  for_each_index(extents, [&](const Index& index) {
    result.set(index, 0.5);
    // Without the peak taken off, the powers of a softmax would overflow a float.
    x.set(index, double(below(random, 64)) / 8 - 4 + (is_norm || is_backward ? 0 : 100));
    y.set(index, double(below(random, 64)) / -16);
    z.set(index, double(below(random, 16)) / 8 - 1);
  });
  for_each_index(kept, [&](const Index& first) {
    const auto for_each_in_row = [&](const auto& visit) {
      std::size_t i = 0;
      Index index = first;
      for_each_index(along, [&](const Index& step) {
        std::ranges::transform(first, step, index.begin(), std::plus());
        visit(i++, index);
      });
    };
    const auto row_of = [&](const Array& array) {
      Row row(length);
      for_each_in_row([&](std::size_t i, const Index& index) { row[i] = array.get(index).real(); });
      return row;
    };
    const Row wanted = textbook(program, rows.skipped_folds == 0, row_of(x), row_of(y), row_of(z));
    for_each_in_row([&](std::size_t i, const Index& index) {
      expected.set(index, wanted[i] + 0.5 * double(beta));
    });
  });

  const std::array operands{x.for_pass(), y.for_pass(), z.for_pass()};
  if (!run_row_pass(launcher, rows,
                    std::span(operands).first(is_norm       ? 3
                                              : is_backward ? 2
                                                            : 1),
                    result.for_pass()))
    return false;
  Kokkos::fence();
  const double floor = program == Name::softmax ? 1e-4 : 8;
  double worst = 0;
  for_each_index(extents, [&](const Index& index) {
    const double wanted = expected.get(index).real();
    const double error = std::abs(result.get(index).real() - wanted) / (std::abs(wanted) + floor);
    worst = error <= worst ? worst : std::isnan(error) ? HUGE_VAL : error;
  });
  INFO("program " << int(program) << ", " << to_string(type) << " "
                  << Catch::Detail::stringify(extents) << ", dims " << rows.dims);
  REQUIRE(worst < (type.bytes == 8 ? 1e-13 : type.bytes == 4 ? 2e-6 : 1e-3));
  REQUIRE(result.gaps_are_untouched());
  return true;
}

void check_row_passes(const detail::Launcher& launcher, int least_taken) {
  std::mt19937_64 random(8);
  for (int round = 0; round < 400; ++round)
    REQUIRE(check_row_pass(launcher, random, round % 5 == 0 ? 30000 : 900, false));
  int taken = 0;
  for (int round = 0; round < 400; ++round)
    taken += int(check_row_pass(launcher, random, round % 10 == 0 ? 30000 : 900, true));
  CHECK(taken > least_taken);
}

}  // namespace

TEST_CASE("the host's row programs agree with their formulas", "[host]") {
  check_row_passes(detail::Launcher::on_all_threads(), 300);
}

TEST_CASE("the device's row programs agree with their formulas", "[device]") {
  const Kokkos::DefaultExecutionSpace exec;
  check_row_passes({exec, true}, 150);
}

}  // namespace ostraka::test
