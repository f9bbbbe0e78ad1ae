// Token routing as plain serial loops over the tokens of all ranks.
#pragma once

#include <algorithm>
#include <ostraka/sharding/sharding.hpp>
#include <random>
#include <set>

#include "dispatch_sheet.hpp"

namespace ostraka::test {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  template <class T>
  T among(std::initializer_list<T> options) {
    return options.begin()[between(0, static_cast<int>(options.size()) - 1)];
  }
  /// Multiples of `step` from -`most` to `most` steps.
  Numbers numbers(std::int64_t count, int most, double step) {
    Numbers result(count);
    for (double& number : result) number = between(-most, most) * step;
    return result;
  }

 private:
  std::mt19937 engine_;
};

/// The routing of all ranks of a group.
struct Reference {
  struct Row {
    int source;
    std::int64_t token;
    std::int64_t slot;  ///< token * k + j
  };

  /// Draws weights that keep small sums exact in every type. A share of the choices, in percent,
  /// goes to expert 0, and a share is dropped.
  Reference(const DispatchOptions& dispatch_options, const std::vector<int>& token_counts,
            Dice& dice, int crowded = 0, int dropped = 0)
      : options(dispatch_options), tokens(token_counts), rows(token_counts.size()) {
    const int ranks = static_cast<int>(tokens.size());
    for (const int count : tokens) {
      weights.push_back(dice.numbers(std::int64_t{count} * options.k, 4, 0.5));
      for (double& expert : experts.emplace_back(weights.back().size())) {
        expert = dice.between(1, 100) <= crowded ? 0 : dice.between(0, options.experts - 1);
        if (dice.between(1, 100) <= dropped) expert = -1;
      }
    }
    const Sharding dealt(MeshShape(std::to_string(ranks)), {options.experts}, "S(0)");
    for (int expert = std::ssize(options.expert_ranks); expert < options.experts; ++expert) {
      options.expert_ranks.push_back(dealt.owners({expert})[0]);
    }
    offsets.assign(ranks, {0});
    for (int expert = 0; expert < options.experts; ++expert) {
      const int rank = options.expert_ranks[expert];
      for (int source = 0; source < ranks; ++source) {
        for (std::int64_t slot = 0; slot < std::ssize(experts[source]); ++slot) {
          if (experts[source][slot] == expert)
            rows[rank].push_back({source, slot / options.k, slot});
        }
      }
      offsets[rank].push_back(std::ssize(rows[rank]));
    }
  }

  /// A matrix for each rank, with a row for each of its tokens, or for each of its experts' rows.
  std::vector<Numbers> draw(Dice& dice, bool of_tokens, int most = 3, double step = 1) const {
    std::vector<Numbers> all;
    for (std::size_t rank = 0; rank < tokens.size(); ++rank) {
      const std::int64_t count = of_tokens ? tokens[rank] : std::ssize(rows[rank]);
      all.push_back(dice.numbers(count * options.width, most, step));
    }
    return all;
  }

  Numbers spread(int me, const std::vector<Numbers>& x, bool weighted) const {
    Numbers result;
    for (const Row& row : rows[me]) {
      const double weight = weighted ? weights[row.source][row.slot] : 1;
      for (int m = 0; m < options.width; ++m) {
        result.push_back(weight * x[row.source][row.token * options.width + m]);
      }
    }
    return result;
  }

  Numbers sum(int me, const std::vector<Numbers>& y, bool weighted) const {
    Numbers result(tokens[me] * options.width);
    for_my_rows(me, y, [&](const Row& row, int m, double value) {
      result[row.token * options.width + m] += (weighted ? weights[me][row.slot] : 1) * value;
    });
    return result;
  }

  Numbers dots(int me, const std::vector<Numbers>& x, const std::vector<Numbers>& y) const {
    Numbers result(weights[me].size());
    for_my_rows(me, y, [&](const Row& row, int m, double value) {
      result[row.slot] += x[me][row.token * options.width + m] * value;
    });
    return result;
  }

  /// What goes from one rank to another: its choices there, and the distinct tokens among them.
  struct Crossing {
    std::int64_t choices = 0;
    std::int64_t tokens = 0;
  };
  Crossing crossing(int from, int to) const {
    std::multiset<std::int64_t> all;
    for (const Row& row : rows[to]) {
      if (row.source == from && from != to) all.insert(row.token);
    }
    return {std::ssize(all), std::ssize(std::set(all.begin(), all.end()))};
  }

  DispatchOptions options;
  std::vector<int> tokens;  ///< By rank, as is all below.
  std::vector<Numbers> experts, weights;
  std::vector<std::vector<Row>> rows;
  std::vector<std::vector<std::int64_t>> offsets;

 private:
  template <class Visit>
  void for_my_rows(int me, const std::vector<Numbers>& y, const Visit& visit) const {
    for (std::size_t rank = 0; rank < rows.size(); ++rank) {
      for (std::size_t r = 0; r < rows[rank].size(); ++r) {
        if (rows[rank][r].source != me) continue;
        for (int m = 0; m < options.width; ++m) {
          visit(rows[rank][r], m, y[rank][r * options.width + m]);
        }
      }
    }
  }
};

/// One rank's part of a reference, in Views of the usual types.
struct RoutingSheets {
  RoutingSheets(const Reference& reference, int me)
      : experts(element_type_of<int>, reference.tokens[me], reference.options.k),
        weights(element_type_of<double>, reference.tokens[me], reference.options.k) {
    experts.set(reference.experts[me]);
    weights.set(reference.weights[me]);
  }
  operator Routing() const { return {experts, weights}; }

  const Sheet experts, weights;
};

}  // namespace ostraka::test
