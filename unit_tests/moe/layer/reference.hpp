// Gating and the layer, written plainly for one rank.
#pragma once

#include <array>
#include <ostraka/moe/expert_layer.hpp>

#include "numbers.hpp"

namespace ostraka::test {

struct PlainGating {
  Numbers experts;
  Numbers weights;
  double balance_loss = 0;
  std::vector<std::int64_t> counts;
  std::int64_t dropped = 0;
};

/// Under `capacity_per_rank`, `parts` says which tokens are seated together.
PlainGating plain_gating(const Numbers& logits, const GatingOptions& options,
                         const std::vector<std::int64_t>& parts = {});

GatingOptions random_gating(RandomShardings& random, int experts);

/// A layer's inputs, or their gradients.
struct PlainModel {
  Numbers x, gate, w1, b1, w2, b2;
};

inline constexpr std::array model_parts{&PlainModel::x,  &PlainModel::gate, &PlainModel::w1,
                                        &PlainModel::b1, &PlainModel::w2,   &PlainModel::b2};

PlainModel random_model(RandomShardings& random, int tokens, int experts, int width, int hidden);

Numbers plain_logits(const PlainModel& model);
Numbers plain_layer(const PlainModel& model, Activation activation, const Numbers& experts,
                    const Numbers& weights);

/// The slope of `loss()` as `numbers`, which it reads, moves in a direction.
template <class Loss>
double finite_difference(Numbers& numbers, const Numbers& direction, const Loss& loss) {
  constexpr double step = 1e-7;
  const Numbers middle = numbers;
  double difference = 0;
  for (const double sign : {1, -1}) {
    for (std::size_t i = 0; i < numbers.values.size(); ++i) {
      numbers.values[i] = middle.values[i] + sign * step * direction.values[i];
    }
    difference += sign * loss();
  }
  numbers = middle;
  return difference / (2 * step);
}

}  // namespace ostraka::test
