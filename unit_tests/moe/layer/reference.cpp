#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ostraka::test {
namespace {

Numbers softmax_of_rows(const Numbers& logits) {
  Numbers gates = logits;
  for (std::int64_t s = 0; s < logits.shape[0]; ++s) {
    double total = 0;
    for (int e = 0; e < logits.shape[1]; ++e) total += gates(s, e) = std::exp(logits(s, e));
    for (int e = 0; e < logits.shape[1]; ++e) gates(s, e) /= total;
  }
  return gates;
}

/// Drops the choices of these tokens that find no seat.
void seat_tokens(PlainGating& gating, const GatingOptions& options, std::int64_t first,
                 std::int64_t tokens) {
  const int k = options.k;
  const auto experts = double(gating.counts.size());
  const double share = std::ceil(double(tokens) * k * *options.capacity_factor / experts - 1e-9);
  std::vector<double> seats(gating.counts.size(), std::max(share, double(options.min_capacity)));
  std::vector<std::int64_t> queue(tokens * k);
  std::iota(queue.begin(), queue.end(), first * k);
  std::ranges::stable_sort(queue, {}, [&](std::int64_t choice) {
    return k > 2 ? -gating.weights.values[choice] : double(choice % k);
  });
  for (const std::int64_t choice : queue) {
    if (seats[int(gating.experts.values[choice])]-- > 0) continue;
    gating.experts.values[choice] = -1;
    gating.weights.values[choice] = 0;
    ++gating.dropped;
  }
}

}  // namespace

PlainGating plain_gating(const Numbers& logits, const GatingOptions& options,
                         const std::vector<std::int64_t>& parts) {
  const std::int64_t tokens = logits.shape[0], experts = logits.shape[1];
  const int k = options.k;
  const Numbers gates = softmax_of_rows(logits);
  PlainGating gating{Numbers({tokens, k}), Numbers({tokens, k}), 0,
                     std::vector<std::int64_t>(experts)};
  std::vector<double> mean_gate(experts), share(experts);
  for (std::int64_t s = 0; s < tokens; ++s) {
    std::vector<int> best(experts);
    std::iota(best.begin(), best.end(), 0);
    std::ranges::stable_sort(best, {}, [&](int e) { return -logits(s, e); });
    for (int j = 0; j < k; ++j) {
      gating.experts(s, j) = best[j];
      gating.weights(s, j) = gates(s, best[j]);
      ++gating.counts[best[j]];
      share[best[j]] += (k > 2 ? 1.0 / k : j == 0 ? 1 : 0) / double(tokens);
    }
    for (int e = 0; e < experts; ++e) mean_gate[e] += gates(s, e) / double(tokens);
  }
  for (int e = 0; e < experts; ++e) {
    gating.balance_loss += double(experts) * mean_gate[e] * share[e];
  }

  if (options.capacity_factor) {
    std::int64_t first = 0;
    for (const std::int64_t part : options.capacity_per_rank ? parts : std::vector{tokens}) {
      seat_tokens(gating, options, first, part);
      first += part;
    }
  }
  for (std::int64_t s = 0; s < tokens && k > 1; ++s) {
    double total = 0;
    for (int j = 0; j < k; ++j) total += gating.weights(s, j);
    for (int j = 0; j < k && total > 0; ++j) gating.weights(s, j) /= total;
  }
  return gating;
}

GatingOptions random_gating(RandomShardings& random, int experts) {
  GatingOptions options{.k = random.between(1, std::min(experts, 4))};
  if (random.one_in(4)) return options;
  options.capacity_factor = random.between(0, 5) / 4.0;
  options.min_capacity = random.between(0, 2);
  return options;
}

PlainModel random_model(RandomShardings& random, int tokens, int experts, int width, int hidden) {
  return {
      random_numbers(random, {tokens, width}),          random_numbers(random, {width, experts}),
      random_numbers(random, {experts, width, hidden}), random_numbers(random, {experts, hidden}),
      random_numbers(random, {experts, hidden, width}), random_numbers(random, {experts, width})};
}

Numbers plain_logits(const PlainModel& model) {
  Numbers logits({model.x.shape[0], model.gate.shape[1]});
  for (int s = 0; s < logits.shape[0]; ++s) {
    for (int e = 0; e < logits.shape[1]; ++e) {
      for (int m = 0; m < model.x.shape[1]; ++m) logits(s, e) += model.x(s, m) * model.gate(m, e);
    }
  }
  return logits;
}

Numbers plain_layer(const PlainModel& model, Activation activation, const Numbers& experts,
                    const Numbers& weights) {
  const std::int64_t width = model.x.shape[1];
  Numbers y(model.x.shape);
  for (int s = 0; s < y.shape[0]; ++s) {
    for (int j = 0; j < experts.shape[1]; ++j) {
      const int e = int(experts(s, j));
      if (e < 0) continue;
      for (int m = 0; m < width; ++m) y(s, m) += weights(s, j) * model.b2(e, m);
      for (int h = 0; h < model.w1.shape[2]; ++h) {
        double z = model.b1(e, h);
        for (int m = 0; m < width; ++m) z += model.x(s, m) * model.w1(e, m, h);
        z = activation == Activation::relu ? std::max(z, 0.0) : z * std::erfc(-z / M_SQRT2) / 2;
        for (int m = 0; m < width; ++m) y(s, m) += weights(s, j) * z * model.w2(e, h, m);
      }
    }
  }
  return y;
}

}  // namespace ostraka::test
