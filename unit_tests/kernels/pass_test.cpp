// Random maps and folds against plain loops. Small whole numbers make any order exact.
#include "kernels/map/pass.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

#include "arrays.hpp"
#include "kernels/map/formula.hpp"
#include "support/test.hpp"

namespace ostraka::test {
namespace {

namespace formulas = detail::formulas;

const std::vector<ElementType> pass_types{element_type_of<float>,
                                          element_type_of<double>,
                                          element_type_of<float16>,
                                          element_type_of<bfloat16>,
                                          element_type_of<std::int32_t>,
                                          element_type_of<std::int64_t>,
                                          element_type_of<std::complex<float>>,
                                          element_type_of<Wide>};

Wide combined(ReduceOp op, Wide a, Wide b) {
  if (op == ReduceOp::sum) return a + b;
  if (op == ReduceOp::prod) return a * b;
  if (std::isnan(a.real()) || std::isnan(b.real())) return NAN;
  return op == ReduceOp::max ? std::max(a.real(), b.real()) : std::min(a.real(), b.real());
}

struct RandomPass {
  RandomPass(std::mt19937_64& random, std::int64_t volume)
      : type(pass_types[below(random, std::ssize(pass_types))]),
        extents(random_shape(random, 1 + below(random, 4), volume)),
        folded(below(random, 2) == 0
                   ? 0
                   : 1 + detail::DimSet(below(random, (1 << extents.size()) - 1))),
        op(std::array{ReduceOp::sum, ReduceOp::sum, ReduceOp::prod, ReduceOp::max,
                      ReduceOp::min}[below(random, detail::holds_complex(type) ? 3 : 5)]),
        arity(1 + below(random, 2)),
        subtracts(arity == 2 && folded == 0 && below(random, 2) == 0),
        alpha(below(random, 4) == 0 ? -2 : 1),
        beta(below(random, 4) == 0 ? 1 + below(random, 2) : 0) {
    const bool has_nan = (op == ReduceOp::max || op == ReduceOp::min) && detail::is_inexact(type);
    for (int k = 0; k < arity; ++k) {
      Index own = extents;
      for (std::int64_t& extent : own) extent = k == 1 && below(random, 3) == 0 ? 1 : extent;
      const Array& operand = operands.emplace_back(type, own, random);
      for_each_index(own, [&](const Index& index) {
        const Wide unit = detail::holds_complex(type) && below(random, 2) == 0 ? Wide(0, 1) : 1;
        const std::int64_t size =
            op == ReduceOp::prod ? 2 * below(random, 2) - 1 : below(random, 7) - 3;
        operand.set(index, has_nan && below(random, 500) == 0 ? NAN : unit * double(size));
      });
    }
  }

  Wide value_at(const Index& index) const {
    const Wide a = operands[0].get(index);
    return arity == 1 ? a : subtracts ? a - operands[1].get(index) : a * operands[1].get(index);
  }

  const detail::TypedFormula& formula() const {
    if (arity == 1) return detail::formula<formulas::Copy>(type);
    return subtracts ? detail::formula<formulas::Sub>(type) : detail::formula<formulas::Mul>(type);
  }

  ElementType type;
  Index extents;
  detail::DimSet folded;
  ReduceOp op;
  std::int64_t arity;
  bool subtracts;
  std::int64_t alpha, beta;
  std::vector<Array> operands;
};

void check_pass(const detail::Launcher& launcher, std::mt19937_64& random, std::int64_t volume) {
  const RandomPass sample(random, volume);
  Index kept = sample.extents, along = sample.extents;
  for (std::size_t dim = 0; dim < kept.size(); ++dim)
    (detail::has_dim(sample.folded, int(dim)) ? kept : along)[dim] = 1;
  const Array result(sample.type, kept, random), expected(sample.type, kept, random);
  for_each_index(kept, [&](const Index& first) {
    std::optional<Wide> total;
    Index index = first;
    for_each_index(along, [&](const Index& step) {
      std::ranges::transform(first, step, index.begin(), std::plus());
      total = total ? combined(sample.op, *total, sample.value_at(index)) : sample.value_at(index);
    });
    const Wide old = double(below(random, 5));
    if (sample.beta != 0) result.set(first, old);
    expected.set(first, double(sample.alpha) * *total + double(sample.beta) * old);
  });

  std::vector<detail::PassArray> operands;
  for (const Array& operand : sample.operands) operands.push_back(operand.for_pass());
  detail::Pass pass = make_pass(sample.formula(), operands, result.for_pass(), sample.folded);
  if (sample.folded != 0) pass.fold = sample.op;
  pass.blend = blend_of(detail::Number::of(sample.alpha), detail::Number::of(sample.beta),
                        detail::computed_as(sample.type));
  INFO(to_string(sample.type) << " " << Catch::Detail::stringify(sample.extents) << " folded "
                              << sample.folded << ": " << describe(pass, launcher.on_device()));
  const Array scratch(element_type_of<Wide>, {scratch_bytes(pass, launcher.on_device()) / 16 + 1},
                      random);
  run_pass(launcher, pass, scratch.for_pass().tensor.data);
  Kokkos::fence();

  std::int64_t wrong = 0;
  for_each_index(kept, [&](const Index& index) {
    const Wide got = result.get(index), wanted = expected.get(index);
    wrong += got != wanted && !(std::isnan(got.real()) && std::isnan(wanted.real()));
  });
  REQUIRE(wrong == 0);
  REQUIRE(result.gaps_are_untouched());
}

void check_passes(const detail::Launcher& launcher, int rounds) {
  std::mt19937_64 random(7);
  for (int round = 0; round < rounds; ++round) {
    check_pass(launcher, random, round % 50 == 0 ? 150000 : round % 5 == 0 ? 9000 : 600);
  }
}

}  // namespace

TEST_CASE("the host's passes agree with plain loops", "[host]") {
  check_passes(detail::Launcher::on_all_threads(), 2000);
}

TEMPLATE_TEST_CASE("a pass over every nth element reads nothing past the last", "[host]", float,
                   double) {
  const std::size_t page = sysconf(_SC_PAGESIZE), room = 8 * page;
  auto* const memory = static_cast<std::byte*>(
      mmap(nullptr, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(memory + room, page, PROT_NONE) == 0);
  auto* const end = reinterpret_cast<TestType*>(memory + room);
  std::iota(reinterpret_cast<TestType*>(memory), end, 0);
  const ElementType type = element_type_of<TestType>;
  for (const std::int64_t step : {2, 3, 4}) {
    for (const std::int64_t count : {255, 256, 257}) {
      TestType* const first = end - 1 - (count - 1) * step;
      std::vector<TestType> got(count), wanted(count);
      for (std::int64_t i = 0; i < count; ++i) wanted[i] = first[i * step];
      const std::int64_t dense = 1;
      const detail::PassArray from{{reinterpret_cast<std::byte*>(first), type}, {&count, 1}, &step},
          to{{reinterpret_cast<std::byte*>(got.data()), type}, {&count, 1}, &dense};
      detail::Pass pass = make_pass(detail::formula<formulas::Copy>(type), {&from, 1}, to);
      run_pass(detail::Launcher::on_all_threads(), pass);
      CHECK(got == wanted);
    }
  }
  munmap(memory, room + page);
}

TEST_CASE("equal strided columns have equal sums, wherever the boxes are cut", "[host]") {
  const std::int64_t rows = 200, columns = 2049;  // The last box has one column.
  std::vector<double> values(rows * columns * 2), sums(columns);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const std::int64_t row = i / (2 * columns);
    values[i] = std::sin(double(row));
  }
  const Index extents{rows, columns}, strides{2 * columns, 2};
  const std::int64_t dense = 1;
  const ElementType type = element_type_of<double>;
  const detail::PassArray from{
      {reinterpret_cast<std::byte*>(values.data()), type}, extents, strides.data()},
      to{{reinterpret_cast<std::byte*>(sums.data()), type}, {&columns, 1}, &dense};
  detail::Pass pass = make_pass(detail::formula<formulas::Copy>(type), {&from, 1}, to, 1);
  pass.fold = ReduceOp::sum;
  run_pass(detail::Launcher::on_all_threads(), pass);
  CHECK(sums[0] == Approx(std::sin(100.0) * std::sin(99.5) / std::sin(0.5)));
  CHECK(std::ranges::count(sums, sums[0]) == columns);
}

TEST_CASE("the device's passes agree with plain loops", "[device]") {
  const Kokkos::DefaultExecutionSpace exec;
  check_passes({exec, true}, 600);
}

}  // namespace ostraka::test
