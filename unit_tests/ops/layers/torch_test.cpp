// Values and gradients on random shardings, against those recorded from PyTorch.
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "../../graph/helpers.hpp"
#ifdef OSTRAKA_HAS_NCCL_DOUBLE
#include "with_nccl_double.hpp"
#endif

namespace ostraka::test {
namespace {

using Json = nlohmann::json;

std::vector<Json> recorded_cases() {
  std::ifstream file(OSTRAKA_TORCH_CASES);
  std::vector<Json> cases;
  for (std::string line; std::getline(file, line);) cases.push_back(Json::parse(line));
  REQUIRE(cases.size() > 200);
  return cases;
}

Dense dense_of(const Json& tensor) {
  Dense dense{tensor["shape"], {}};
  std::istringstream words(tensor["values"].get<std::string>());
  for (double real = 0, imaginary = 0; words >> real;) {
    if (tensor["kind"] == "complex") words >> imaginary;
    dense.values.emplace_back(real, imaginary);
  }
  return dense;
}

/// `into` is a result's last argument, or nothing.
template <class T, class... Output>
auto call_recorded(const Json& recorded, const std::vector<T>& in, const Output&... into)
    -> detail::Result<T, Output...> {
  const std::string name = recorded["name"];
  const Json& numbers = recorded["numbers"];
  const auto whole = [&](int k) { return numbers[k].get<int>(); };
  const auto real = [&](int k) { return numbers[k].get<double>(); };
  const T& x = in[0];
  if (name == "index_select") return index_select(x, whole(0), in[1], into...);
  if (name == "index_add") return index_add(x, whole(0), in[1], in[2], into...);
  if (name == "take_along_dim") return take_along_dim(x, in[1], whole(0), into...);
  if (name == "topk") return clone(topk(x, whole(0), whole(1), whole(2) != 0).values, into...);
  if (name == "topk_indices")
    return clone(topk(x, whole(0), whole(1), whole(2) != 0).indices, into...);
  if (name == "cumsum") return cumsum(x, whole(0), into...);
  if (name == "roll") return roll(x, whole(0), whole(1), into...);
  if (name == "split") return clone(split(x, whole(0), whole(1)).back(), into...);
  if (name == "stack") return stack(in, whole(0), into...);
  if (name == "tril") return tril(x, whole(0), into...);
  if (name == "pad")
    return pad(x, numbers[0].get<Indices>(), numbers[1].get<std::string>(), real(2), into...);
  if (name == "layer_norm") return layer_norm(x, in[1], in[2], real(0), into...);
  if (name == "rms_norm") return rms_norm(x, in[1], real(0), into...);
  if (name == "cross_entropy") return cross_entropy(x, in[1], into...);
  if (name == "var") return var(x, numbers[0].get<Indices>(), whole(1) != 0, real(2), into...);
  if (name == "sin") return sin(x, into...);
  if (name == "cos") return cos(x, into...);
  if (name == "sigmoid") return sigmoid(x, into...);
  if (name == "silu") return silu(x, into...);
  if (name == "erf") return erf(x, into...);
  if (name == "rsqrt") return rsqrt(x, into...);
  if (name == "gelu") return gelu(x, numbers[0].get<std::string>(), into...);
  if (name == "clamp_numbers") return clamp(x, real(0), real(1), into...);
  if (name == "clamp") return clamp(x, in[1], in[2], into...);
  if (name == "add") return add(x, in[1], into...);
  if (name == "sub") return sub(x, in[1], into...);
  if (name == "mul") return mul(x, in[1], into...);
  if (name == "div") return div(x, in[1], into...);
  REQUIRE(name == "clone");
  return clone(x, into...);
}

class TorchCase {
 public:
  TorchCase(const Json& recorded, RandomShardings& random)
      : recorded_(recorded),
        random_(random),
        mesh_(MPI_COMM_WORLD, random.mesh(world_size())),
        precision_(random.between(0, 4)) {
    const auto is_complex = [](const Json& tensor) { return tensor["kind"] == "complex"; };
    if (precision_ == 0 && std::ranges::any_of(recorded["inputs"], is_complex)) precision_ = 1;
    for (const Json& input : recorded["inputs"]) inputs_.push_back(scattered(input, true));
  }

  void check() {
    std::string text = recorded_["name"].dump() + recorded_["numbers"].dump();
    for (const AnyShardedView& input : inputs_)
      text += "; " + to_string(input.element_type()) + " " + to_string(input.sharding());
    INFO(text);
    if (recorded_["name"] == "adamw") return check_adamw();
    compare(call_recorded(recorded_, inputs_), recorded_["result"]);
    const AnyShardedView output = scattered(recorded_["result"], false);
    INFO("into " << output.sharding());
    call_recorded(recorded_, inputs_, into(output, 2, -3));
    compare(cast<Number>(output) * -1, recorded_["result"], 6);
    check_compiled();
  }

 private:
  ElementType type_of(const Json& tensor) {
    if (tensor["kind"] == "index")
      return &tensor != &recorded_["result"] && random_.one_in(2) ? element_type_of<std::int32_t>
                                                                  : element_type_of<std::int64_t>;
    if (tensor["kind"] == "complex")
      return precision_ == 1 ? element_type_of<std::complex<float>> : element_type_of<Number>;
    return precision_ == 0   ? element_type_of<float16>
           : precision_ == 1 ? element_type_of<float>
                             : element_type_of<double>;
  }

  AnyShardedView scattered(const Json& tensor, bool may_hold_terms) {
    const Dense dense = dense_of(tensor);
    const int dims = static_cast<int>(dense.shape.size());
    const Sharding sharding = may_hold_terms && random_.one_in(4)
                                  ? random_.sharding(mesh_.shape(), dense.shape, ReduceOp::sum)
                                  : random_.sharding(mesh_.shape(), dense.shape);
    return spread(
        dense, mesh_, sharding,
        {type_of(tensor), Order(random_.rank_list(dims, dims)), random_.one_in(4) ? 1 : 0});
  }

  void compare(const AnyShardedView& actual, const Json& expected, double looseness = 1) const {
    const double tolerance = precision_ == 0 ? 4e-3 : precision_ == 1 ? 4e-6 : 1e-11;
    CHECK(relative_error(collect(actual), dense_of(expected)) <= looseness * tolerance);
  }

  void check_compiled() {
    Graph graph;
    Values in, varied;
    std::vector<NamedSharding> bound;
    for (const AnyShardedView& input : inputs_) {
      bound.emplace_back("x" + std::to_string(in.size()), input);
      in.push_back(
          graph.input(bound.back().name, input.sharding().global_shape(), input.element_type()));
      if (recorded_["inputs"][in.size() - 1]["kind"] != "index") varied.push_back(in.back());
    }
    const Value result = call_recorded(recorded_, in);
    graph.output("result", result);
    const bool has_gradients = recorded_.contains("gradients");
    if (has_gradients) {
      Dense seed = numbered(result.shape(), 0);
      for (std::size_t i = 0; i < seed.values.size(); ++i) seed.values[i] = double(i % 5) - 1.5;
      bound.emplace_back("seed", spread(seed, mesh_, random_.sharding(mesh_.shape(), seed.shape),
                                        {result.element_type()}));
      const Values slopes =
          gradients({result}, varied, {graph.input("seed", seed.shape, result.element_type())});
      for (std::size_t k = 0; k < slopes.size(); ++k)
        graph.output("slope" + std::to_string(k), slopes[k]);
    }
    const Program program = compile(graph, mesh_, bound);
    INFO(program.explain());
    program();
    program(Kokkos::DefaultExecutionSpace());
    compare(program["result"], recorded_["result"]);
    for (std::size_t k = 0; has_gradients && k < varied.size(); ++k) {
      compare(program["slope" + std::to_string(k)], recorded_["gradients"][k], 4);
    }
  }

  void check_adamw() {
    precision_ = std::max(precision_, 1);
    const Json& numbers = recorded_["numbers"];
    const AdamWOptions options{numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]};
    const AnyShardedView weight = scattered(recorded_["inputs"][0], false),
                         slopes = scattered(recorded_["inputs"][1], true);
    const AnyShardedView compiled = clone(weight), mean = weight * 0, mean_square = weight * 0;

    Graph graph;
    const Value w = graph.parameter("w", weight.sharding().global_shape(), weight.element_type());
    const Value all =
        graph.input("slopes", slopes.sharding().global_shape(), weight.element_type());
    const Value step = graph.input<std::int32_t>("step", {});
    AdamWOptions without_rate = options;
    without_rate.lr = 7;
    graph.adamw({w}, {index_select(all, 0, step)}, step + 1, without_rate,
                graph.ones({}, element_type_of<double>) * options.lr);
    graph.update(step, step + 1);
    const Program program = compile(graph, mesh_, {{"w", compiled}, {"slopes", slopes}});
    for (int k = 0; k < 3; ++k) {
      adamw(weight, squeeze(slice(slopes, 0, k, k + 1), 0), mean, mean_square, k + 1, options);
      program();
    }
    compare(weight, recorded_["result"]);
    compare(compiled, recorded_["result"]);
    CHECK(program["w.exp_avg_sq"].sharding() == weight.sharding());
  }

  const Json& recorded_;
  RandomShardings& random_;
  Mesh mesh_;
  int precision_;  ///< 16 bits, 32, or from 2 on 64.
  std::vector<AnyShardedView> inputs_;
};

void check_recorded_cases(int seed, int rounds, std::size_t stride = 1) {
  RandomShardings random(test_seed() + seed);
  const std::vector<Json> cases = recorded_cases();
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t k = (cases.size() - 1) % stride; k < cases.size(); k += stride)
      TorchCase(cases[k], random).check();
  }
}

}  // namespace

TEST_CASE("indexing and layers agree with PyTorch, forward and backward", "[property]") {
  check_recorded_cases(1, (test_rounds(3) + 1) / 2);
}

#ifdef OSTRAKA_HAS_NCCL_DOUBLE
TEST_CASE("indexing and layers agree with PyTorch on a stream") {
  const WithNcclDouble nccl(Settings{});
  check_recorded_cases(2, 1, 2);
}
#endif

}  // namespace ostraka::test
