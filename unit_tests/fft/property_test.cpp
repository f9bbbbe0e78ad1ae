// Transforms on random shardings, against the sums that define them, and against NumPy.
#include <fstream>
#include <iterator>
#include <numbers>
#include <sstream>

#include "../graph/helpers.hpp"
#ifdef OSTRAKA_HAS_NCCL_DOUBLE
#include "with_nccl_double.hpp"
#endif

namespace ostraka::test {
namespace {

using detail::FftCall;

struct FftCase {
  bool reads_real() const { return call == FftCall::rfftn; }
  bool writes_real() const { return call == FftCall::irfftn; }

  template <class X, class... Output>
  auto operator()(const X& x, const Output&... into) const {
    if (call == FftCall::fftn) return fftn(x, dims, into...);
    if (call == FftCall::ifftn) return ifftn(x, dims, into...);
    return reads_real() ? rfftn(x, dims, into...) : irfftn(x, n, dims, into...);
  }

  FftCall call;
  Indices dims;
  std::int64_t n;  ///< The real extent of the last of them.
};

/// out[k] = sum over j of weight(j) in[j] exp(sign 2 pi i j k / n), for `count` values of k.
Dense sum_along(const Dense& in, int dim, std::int64_t n, std::int64_t count, int sign,
                const std::function<double(std::int64_t)>& weight) {
  Indices shape = in.shape;
  const std::int64_t length = std::exchange(shape[dim], count);
  std::int64_t inner = 1;
  for (std::size_t d = dim + 1; d < shape.size(); ++d) inner *= shape[d];
  Dense out = numbered(shape, 0);
  for (std::int64_t at = 0; at < std::ssize(out.values); ++at) {
    const std::int64_t k = at / inner % count,
                       line = at / inner / count * length * inner + at % inner;
    out.values[at] = 0;
    for (std::int64_t j = 0; j < length; ++j) {
      out.values[at] +=
          in.values[line + j * inner] * weight(j) *
          std::polar(1.0, sign * 2 * std::numbers::pi * double(j * k % n) / double(n));
    }
  }
  return out;
}

Dense by_definition(const FftCase& one, Dense x) {
  const bool is_inverse = one.call == FftCall::ifftn || one.writes_real();
  for (const std::int64_t dim : one.dims) {
    const bool is_last = dim == one.dims.back(), doubles = is_last && one.writes_real();
    const std::int64_t n = is_last ? one.n : x.shape[dim];
    x = sum_along(x, int(dim), n, is_last && one.reads_real() ? n / 2 + 1 : n, is_inverse ? 1 : -1,
                  [&](std::int64_t j) {
                    return (doubles && j > 0 && 2 * j != n ? 2 : 1) / (is_inverse ? double(n) : 1);
                  });
  }
  for (Number& value : x.values) value = one.writes_real() ? value.real() : value;
  return x;
}

class RandomFft {
 public:
  explicit RandomFft(RandomShardings& random)
      : random_(random),
        mesh_(MPI_COMM_WORLD, random.mesh(world_size())),
        is_single_(random.one_in(3)) {
    Indices shape(random.between(1, 4));
    const int rank = int(shape.size());
    for (std::int64_t& extent : shape) extent = random.between(1, rank == 4 ? 6 : 11);
    if (rank < 4 && random.one_in(2)) shape[random.between(0, rank - 1)] = random.between(32, 41);
    const std::vector<int> dims =
        random.rank_list(random.one_in(2) ? rank : random.between(1, rank), rank);
    for (int dim = 0; dim < rank; ++dim) {
      if (std::ranges::count(dims, dim) == 0 && random.one_in(12)) shape[dim] = 0;
    }
    case_ = {FftCall(random.between(0, 3)), {dims.begin(), dims.end()}, shape[dims.back()]};
    if (case_.writes_real()) shape[dims.back()] = case_.n / 2 + 1;
    input_ = random_dense(random, shape, !case_.reads_real());
    expected_ = by_definition(case_, input_);
  }

  void check() {
    const AnyShardedView x = scattered(input_, case_.reads_real(), true);
    const AnyShardedView y = scattered(expected_, case_.writes_real(), true);
    INFO("call " << int(case_.call) << " over " << to_string(case_.dims) << " from " << x.sharding()
                 << " to " << y.sharding());
    compare(case_(x), expected_);
    case_(x, into(y, 2, -1));
    compare(y, expected_);
    y *= 0;
    case_(x, into(y));
    compare(y, expected_);
    check_plan(x, y);
    compare(x, input_);
    check_gradient(x);
  }

 private:
  AnyShardedView scattered(const Dense& dense, bool is_real, bool may_hold_terms) {
    const int rank = int(dense.shape.size());
    const ElementType types[] = {element_type_of<Number>, element_type_of<double>,
                                 element_type_of<std::complex<float>>, element_type_of<float>};
    return spread(dense, mesh_,
                  may_hold_terms && random_.one_in(6)
                      ? random_.sharding(mesh_.shape(), dense.shape, ReduceOp::sum)
                      : random_.sharding(mesh_.shape(), dense.shape),
                  {types[2 * is_single_ + is_real], Order(random_.rank_list(rank, rank)),
                   random_.one_in(4) ? 1 : 0});
  }

  void compare(const AnyShardedView& actual, const Dense& expected) const {
    CHECK(relative_error(collect(actual), expected) <= (is_single_ ? 2e-5 : 1e-12));
  }

  void check_plan(const AnyShardedView& x, const AnyShardedView& y) {
    const bool is_inverse = case_.call == FftCall::ifftn || case_.writes_real();
    const Fft plan = is_inverse ? Fft(y, x, case_.dims) : Fft(x, y, case_.dims);
    INFO(plan.explain());
    const AnyShardedView second = clone(y);
    y *= 0;
    second *= 0;
    const Kokkos::DefaultExecutionSpace exec;
    is_inverse ? plan.inverse(exec, {x, x}, {y, second}) : plan.forward(exec, {x, x}, {y, second});
    compare(y, expected_);
    compare(second, expected_);
  }

  /// The call is linear, so its gradient g for a seed s has <g, d> = <s, call(d)> for any d.
  void check_gradient(const AnyShardedView& x) {
    const Dense seed = random_dense(random_, expected_.shape, !case_.writes_real());
    const AnyShardedView seeds = scattered(seed, case_.writes_real(), false);
    Graph graph;
    const Value input = graph.input("x", input_.shape, x.element_type()), result = case_(input);
    graph.output("result", result);
    graph.output("slope", gradients({result}, {input},
                                    {graph.input("seed", seed.shape, seeds.element_type())})[0]);
    const Program program = compile(graph, mesh_, {{"x", x}, {"seed", seeds}});
    program();
    program(Kokkos::DefaultExecutionSpace());
    compare(program["result"], expected_);
    const auto inner = [](const Dense& a, const Dense& b) {
      double sum = 0;
      for (std::size_t i = 0; i < a.values.size(); ++i)
        sum += (std::conj(a.values[i]) * b.values[i]).real();
      return sum;
    };
    const Dense slope = collect(program["slope"]);
    CHECK(std::abs(inner(slope, input_) - inner(seed, expected_)) <=
          (is_single_ ? 1e-5 : 1e-12) * std::sqrt(inner(slope, slope) * inner(input_, input_)));
  }

  RandomShardings& random_;
  Mesh mesh_;
  bool is_single_;
  FftCase case_{};
  Dense input_, expected_;
};

/// Under it, even small moves go in panels.
constexpr CostModel free_overheads{.message_overhead = 0};

}  // namespace

TEST_CASE("transforms and their gradients follow their definitions", "[property]") {
  RandomShardings random(test_seed());
  for (int round = 0; round < 4 * test_rounds(10); ++round) {
    const WithSettings settings({.cost_model = round % 4 == 0 ? CostModel() : free_overheads});
    RandomFft(random).check();
  }
}

#ifdef OSTRAKA_HAS_NCCL_DOUBLE
TEST_CASE("so they do on streams") {
  RandomShardings random(test_seed() + 1);
  for (int round = 0; round < 2 * test_rounds(6); ++round) {
    const WithNcclDouble device({.cost_model = free_overheads});
    RandomFft(random).check();
  }
}
#endif

TEST_CASE("transforms equal NumPy's", "[numpy]") {
  RandomShardings random(test_seed());
  std::ifstream calls("cases/calls.txt");
  int number = 0;
  for (std::string line; std::getline(calls, line); ++number) {
    std::istringstream words(line);
    const Indices numbers{std::istream_iterator<std::int64_t>(words), {}};
    const FftCase one{FftCall(numbers[0]), {numbers.begin() + 2, numbers.end()}, numbers[1]};
    const Mesh mesh(MPI_COMM_WORLD, random.mesh(world_size()));
    const auto read = [&](const char* ending) {
      const TensorReader file("cases/" + std::to_string(number) + ending, mesh);
      return file.load("tensor", random.sharding(mesh.shape(), file.only().shape), Space::device);
    };
    INFO("case " << number << ": " << line);
    const AnyShardedView result = one(read(".in.npy"));
    CHECK(relative_error(collect(result), collect(read(".out.npy"))) < 1e-13);
  }
  CHECK(number > 0);
}

}  // namespace ostraka::test
