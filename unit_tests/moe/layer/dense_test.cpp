#include <ostraka/ops/einsum.hpp>
#include <ostraka/ops/elementwise.hpp>
#include <support/test.hpp>

#include "reference.hpp"

using namespace ostraka;
using namespace ostraka::test;

TEST_CASE("index and dense forms agree, forward and backward", "[property]") {
  for (int seed = 100; seed < 110; ++seed) {
    RandomShardings random(seed);
    const Mesh mesh = random_expert_mesh(random);
    const int tokens = random.between(2, 24), experts = random.between(2, 9);
    const int width = random.between(1, 5), hidden = random.between(1, 6);
    const PlainModel model = random_model(random, tokens, experts, width, hidden);
    const auto anywhere = [&](const Numbers& numbers) {
      return spread(numbers, mesh, random.sharding(mesh.shape(), numbers.shape));
    };
    const auto like = [&](const AnyShardedView& view) {
      return unwritten(view.sharding().global_shape(), mesh, view.sharding());
    };
    const AnyShardedView x = anywhere(model.x), w1 = anywhere(model.w1), w2 = anywhere(model.w2);
    const AnyShardedView d_y = anywhere(random_numbers(random, model.x.shape));
    CAPTURE(seed, x.sharding());

    GatingOptions options = random_gating(random, experts);
    options.capacity_per_rank = random.one_in(3);
    const Gating gating(options);
    gating.forward(anywhere(plain_logits(model)));

    const ExpertLayer layer;
    const AnyShardedView y = like(x), d_x = like(x), d_weights = like(gating.weights());
    const ExpertParameters gradients{.w1 = like(w1), .w2 = like(w2)};
    layer.forward({.w1 = w1, .w2 = w2}, {gating.experts(), gating.weights()}, x, y);
    layer.backward(d_y, gradients, d_x, d_weights);

    const auto [mask, weights] = gating.dense();
    const AnyShardedView rows = einsum("sec,sm->ecm", mask, x);
    const AnyShardedView activated = relu(einsum("ecm,emh->ech", rows, w1));
    const AnyShardedView results = einsum("ech,ehm->ecm", activated, w2);
    const AnyShardedView dense_y = einsum("sec,ecm->sm", weights, results);

    const AnyShardedView d_results = einsum("sec,sm->ecm", weights, d_y);
    const AnyShardedView d_hidden =
        where(gt(activated, 0), einsum("ecm,ehm->ech", d_results, w2), 0);
    const auto agrees = [](const AnyShardedView& by_index, const AnyShardedView& dense) {
      return largest_difference(whole(by_index), whole(dense)) < 1e-11;
    };
    CHECK(agrees(y, dense_y));
    CHECK(agrees(gradients.w2, einsum("ech,ecm->ehm", activated, d_results)));
    CHECK(agrees(gradients.w1, einsum("ecm,ech->emh", rows, d_hidden)));
    CHECK(agrees(d_x, einsum("sec,ech,emh->sm", mask, d_hidden, w1)));

    const Numbers by_expert = whole(einsum("sec,ecm,sm->se", mask, results, d_y));
    Numbers expected = whole(gating.experts());
    for (int s = 0; s < tokens; ++s) {
      for (int j = 0; j < options.k; ++j) {
        expected(s, j) = expected(s, j) < 0 ? 0 : by_expert(s, int(expected(s, j)));
      }
    }
    CHECK(largest_difference(whole(d_weights), expected) < 1e-11);
  }
}
