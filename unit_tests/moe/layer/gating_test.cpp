#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <ostraka/moe/gating.hpp>
#include <ostraka/ops/explicit_redistribution.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

#include "reference.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

std::vector<std::int64_t> counts_of(const Gating& gating) {
  return {gating.expert_counts().begin(), gating.expert_counts().end()};
}

/// The sizes of the parts into which the tokens are cut, in order.
std::vector<std::int64_t> parts_of(const Sharding& sharding) {
  std::map<std::int64_t, std::int64_t> by_offset;
  for (int rank = 0; rank < sharding.mesh_shape().size(); ++rank) {
    by_offset[sharding.global_offset(rank)[0]] = sharding.local_shape(rank)[0];
  }
  std::vector<std::int64_t> parts;
  for (const auto& [offset, size] : by_offset) parts.push_back(size);
  return parts;
}

void check_recorded(const nlohmann::json& recorded, const Mesh& mesh) {
  const auto numbers = [&](const char* key) {
    return Numbers({int(recorded["tokens"]), int(recorded["experts"])}, recorded[key]);
  };
  GatingOptions options{.k = recorded["k"], .min_capacity = recorded["min_capacity"]};
  const nlohmann::json& factor = recorded["capacity_factor"];
  if (!factor.is_null()) options.capacity_factor = double(factor);
  const AnyShardedView logits = spread(numbers("logits"), mesh, "S(0)", element_type_of<float>);
  const Gating gating(options);
  gating.forward(logits);
  CHECK(gating.capacity() == std::int64_t(recorded["capacity"]));
  CHECK(counts_of(gating) == recorded["counts"].get<std::vector<std::int64_t>>());
  CHECK(gating.balance_loss() == Approx(double(recorded["balance_loss"])).margin(2e-6));
  CHECK(gating.dropped() == logits.extent(0) * options.k - std::ssize(recorded["seats"]));

  Numbers mask({logits.extent(0), logits.extent(1), gating.capacity()}), weights = mask;
  for (std::size_t i = 0; i < recorded["seats"].size(); ++i) {
    const std::vector<int> at = recorded["seats"][i];
    const std::int64_t place = (at[0] * mask.shape[1] + at[1]) * mask.shape[2] + at[2];
    mask.values.at(place) = 1;
    weights.values.at(place) = recorded["weights"][i];
  }
  const DenseRouting dense = gating.dense();
  CHECK(whole(dense.dispatch_mask).values == mask.values);
  CHECK(largest_difference(whole(dense.combine_weights), weights) < 2e-6);

  const Numbers d_gates = numbers("d_gates");
  Numbers d_weights = whole(gating.experts());
  for (int s = 0; s < d_weights.shape[0]; ++s) {
    for (int j = 0; j < options.k; ++j) {
      const int expert = int(d_weights(s, j));
      d_weights(s, j) = expert < 0 ? 99 : d_gates(s, expert);
    }
  }
  gating.backward(spread(d_weights, mesh, "S(0)", element_type_of<float>), logits,
                  double(recorded["d_balance_loss"]));
  CHECK(largest_difference(whole(logits), numbers("d_logits")) < 1e-5);
}

}  // namespace

TEST_CASE("gating agrees with DeepSpeed's recorded results", "[property]") {
  const Mesh mesh(MPI_COMM_WORLD, "ep=-1");
  std::ifstream file(RECORDED_GATING);
  int cases = 0;
  for (std::string line; std::getline(file, line);) {
    CAPTURE(++cases);
    check_recorded(nlohmann::json::parse(line), mesh);
  }
  CHECK(cases >= 15);
}

TEST_CASE("gating under any sharding equals a plain one, ties included", "[property]") {
  for (int seed = 0; seed < 40; ++seed) {
    RandomShardings random(seed);
    const Mesh mesh = random_expert_mesh(random);
    const int experts = random.between(1, 6);
    GatingOptions options = random_gating(random, experts);
    options.capacity_per_rank = random.one_in(4);
    const Gating gating(options);
    for (const bool ties : {true, false}) {
      const int tokens = random.one_in(8) ? 300 : random.between(0, 30);
      Numbers logits = random_numbers(random, {tokens, experts});
      if (ties) {  // Tokens repeat three rows, in which logits repeat too.
        const Numbers rows = random_numbers(random, {3, experts}, 2);
        for (int s = 0; s < tokens; ++s) {
          const int row = random.between(0, 2);
          for (int e = 0; e < experts; ++e) logits(s, e) = rows(row, e) * (1 + row / 7.0);
        }
      }
      const Sharding sharding = random.sharding(mesh.shape(), logits.shape, ReduceOp::sum);
      CAPTURE(seed, ties, sharding, options.k);
      gating.forward(spread(logits, mesh, sharding));

      const std::vector<std::int64_t> parts = parts_of(gating.weights().sharding());
      const PlainGating expected = plain_gating(logits, options, parts);
      CHECK(whole(gating.experts()).values == expected.experts.values);
      CHECK(largest_difference(whole(gating.weights()), expected.weights) < 1e-14);
      CHECK(gating.balance_loss() == Approx(expected.balance_loss).epsilon(1e-12));
      CHECK(counts_of(gating) == expected.counts);
      CHECK(gating.dropped() == expected.dropped);
      if (ties) continue;

      const Numbers d_weights = random_numbers(random, expected.weights.shape);
      const AnyShardedView d_logits = unwritten(logits.shape, mesh, sharding);
      gating.backward(spread(d_weights, mesh, random.sharding(mesh.shape(), d_weights.shape)),
                      d_logits, 3);
      const Numbers direction = random_numbers(random, logits.shape);
      const double slope = finite_difference(logits, direction, [&] {
        const PlainGating moved = plain_gating(logits, options, parts);
        return inner_product(moved.weights, d_weights) + 3 * moved.balance_loss;
      });
      CHECK(inner_product(whole(d_logits), direction) == Approx(slope).margin(1e-6));
    }
  }
}

TEST_CASE("a logit of -inf masks its expert, and large ones do not overflow") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  constexpr double never = -std::numeric_limits<double>::infinity();
  const Gating gating({.k = 2});
  gating.forward(spread(Numbers({2, 3}, {never, 1e30, 1e30, never, never, -1e30}), mesh, "S(0)"));
  CHECK(whole(gating.experts()).values == std::vector<double>{1, 2, 2, 0});
  CHECK(whole(gating.weights()).values == std::vector<double>{0.5, 0.5, 1, 0});
}

TEST_CASE("one rank's logit that is no number is an error on all, and gating goes on") {
  const Mesh mesh(MPI_COMM_WORLD, "ep=2,tp=2");
  const double bad = GENERATE(std::nan(""), std::numeric_limits<double>::infinity());
  const Gating gating({.k = 3, .capacity_factor = 0.5, .capacity_per_rank = GENERATE(false, true)});
  const AnyShardedView logits("scores", mesh, {6, 4}, "ep:S(0)", element_type_of<double>,
                              {Space::host, Order::right(2)});
  auto* own = static_cast<double*>(logits.data());
  if (world_rank() == 3) own[6] = bad;  // Its copy on rank 2 stays sound.
  CHECK_THAT(thrown<Error>([&] { gating.forward(logits); }),
             ContainsSubstring("token 4 of 'scores'") && ContainsSubstring("NaN") &&
                 ContainsSubstring("rank 3"));
  CHECK_THAT(thrown<Error>([&] { gating.routing(); }), ContainsSubstring("call forward first"));
  own[6] = 0;
  gating.forward(logits);
  CHECK(counts_of(gating) == std::vector<std::int64_t>{6, 6, 6, 0});
}

TEST_CASE("copies of logits that differ never overfill the dense form") {
  const Mesh mesh(MPI_COMM_WORLD, "tp=4");
  const AnyShardedView logits("scores", mesh, {4, 2}, "R", element_type_of<double>,
                              {Space::host, Order::right(2)});
  auto* own = static_cast<double*>(logits.data());
  for (int token = 0; token < 4; ++token) own[2 * token + (world_rank() == 3 ? 1 : token % 2)] = 1;
  const Gating gating;
  gating.forward(logits);
  CHECK_THAT(thrown<Error>([&] { gating.dense(); }),
             ContainsSubstring("chose different experts") && ContainsSubstring("rank 3"));
}

TEST_CASE("gating refuses what does not fit, and keeps its batch") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Gating gating({.k = 2});
  gating.forward(spread(Numbers({1, 3}, {0, 1, 2}), mesh, "R"));
  const auto refusal = [&](const Shape& shape, const char* placements, ElementType type) {
    const AnyShardedView logits("z", mesh, shape, placements, type);
    return thrown<Error>([&] { gating.forward(logits); });
  };
  constexpr ElementType f32 = element_type_of<float>;
  CHECK_THAT(refusal({4, 2, 2}, "R", f32), ContainsSubstring("(tokens, experts)"));
  CHECK_THAT(refusal({4, 1}, "R", f32), ContainsSubstring("at least k = 2"));
  CHECK_THAT(refusal({4, 2}, "R", element_type_of<int>), ContainsSubstring("f32 or f64"));
  for (const GatingOptions& options :
       {GatingOptions{0}, {1, -1.0}, {1, std::nan("")}, {1, 1.0, -1}}) {
    CHECK_THROWS_AS(Gating(options), ShardingError);
  }
  const ExplicitRedistribution guard({.enable = true});
  CHECK_THAT(refusal({4, 4}, "S(1)", f32), ContainsSubstring("redistribute(z, \"S(0)\")"));
  CHECK(whole(gating.experts()).values == std::vector<double>{2, 1});
}

TEST_CASE("ranks outside the mesh know a capacity that follows from the shape") {
  const Mesh pair(MPI_COMM_WORLD, "ep=2", {0, 1});
  const Gating gating({.capacity_factor = 1.0});
  gating.forward(spread(Numbers({6, 3}), pair, "S(0)"));
  CHECK(gating.capacity() == 2);
  CHECK(gating.dense().dispatch_mask.extent(2) == 2);
}
