#include "contraction_order.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace ostraka::detail {
namespace {

constexpr int most_searched_operands = 8;
constexpr double impossible = std::numeric_limits<double>::infinity();

/// Some of the operands, one bit each. It stands for their product.
using OperandSet = std::uint64_t;
using Pairing = std::pair<OperandSet, OperandSet>;

/// Which labels each product has, and what it costs to make.
class Network {
 public:
  /// An operand may first be summed over the labels that only it has.
  struct Product {
    double flops = impossible;
    std::array<bool, 2> sums_first{};
  };

  explicit Network(const DimRule& rule) : rule_(rule), result_(label_set(rule.result)) {
    for (const auto& dims : rule.inputs) {
      LabelSet& named = named_.emplace_back(0);
      LabelSet& held = held_.emplace_back(0);
      for (const DimRule::Dim& dim : dims) {
        named |= label_bit(dim.label);
        if (!dim.broadcast) held |= label_bit(dim.label);
      }
    }
  }

  int operands() const { return static_cast<int>(held_.size()); }
  double products(LabelSet labels) const { return extent_product(labels, rule_.extents); }
  double elements(OperandSet set) const { return products(kept(set)); }

  /// The labels of these operands that the result or another operand names.
  LabelSet kept(OperandSet set) const {
    LabelSet inside = 0;
    LabelSet outside = result_;
    for (int k = 0; k < operands(); ++k) {
      if ((set >> k & 1U) != 0) {
        inside |= held_[k];
      } else {
        outside |= named_[k];
      }
    }
    return inside & outside;
  }

  Product product(Pairing pair) const {
    Product best;
    const LabelSet result = kept(pair.first | pair.second);
    if (count_labels(result) > max_dims) return best;
    const std::array summed{kept(pair.first), kept(pair.second)};
    const std::array whole{labels(pair.first), labels(pair.second)};
    for (int choice = 0; choice < 4; ++choice) {
      Product option{0, {choice % 2 == 1, choice / 2 == 1}};
      LabelSet inputs = 0;
      for (const int side : {0, 1}) {
        const bool sums = option.sums_first[side];
        if (sums) option.flops += step_flops(whole[side], summed[side], rule_.extents);
        inputs |= sums ? summed[side] : whole[side];
      }
      option.flops += step_flops(inputs, result, rule_.extents);
      if (option.flops < best.flops) best = option;
    }
    return best;
  }

 private:
  LabelSet labels(OperandSet set) const {
    return std::has_single_bit(set) ? held_[std::countr_zero(set)] : kept(set);
  }

  const DimRule& rule_;
  LabelSet result_;
  std::vector<LabelSet> named_;
  std::vector<LabelSet> held_;  ///< Without those that the operand broadcasts.
};

[[noreturn]] void refuse_wide_intermediate() {
  throw ShardingError(
      "an intermediate would have more than 8 dims; give another order, or merge "
      "dims that always appear together");
}

/// The cheapest way to make each subset follows from those of its parts.
std::vector<Pairing> cheapest_pairings(const Network& network) {
  const OperandSet all = (OperandSet{1} << network.operands()) - 1;
  std::vector<double> flops(all + 1, impossible);
  std::vector<OperandSet> first_part(all + 1);
  for (OperandSet set = 1; set <= all; ++set) {
    if (std::has_single_bit(set)) flops[set] = 0;
    const OperandSet others = set & (set - 1);  // The lowest operand stays in the first part.
    for (OperandSet second = others; second != 0; second = (second - 1) & others) {
      const OperandSet first = set ^ second;
      if (flops[first] + flops[second] >= flops[set]) continue;
      const double total = flops[first] + flops[second] + network.product({first, second}).flops;
      if (total < flops[set]) std::tie(flops[set], first_part[set]) = std::pair(total, first);
    }
  }
  if (flops[all] == impossible) refuse_wide_intermediate();
  std::vector<Pairing> pairings;
  for (std::vector<OperandSet> open{all}; !open.empty();) {
    const OperandSet set = open.back();
    open.pop_back();
    if (std::has_single_bit(set)) continue;
    pairings.emplace_back(first_part[set], set ^ first_part[set]);
    open.insert(open.end(), {pairings.back().first, pairings.back().second});
  }
  std::reverse(pairings.begin(), pairings.end());
  return pairings;
}

/// The pair that frees the most memory, and then costs least, among those with a common label if
/// there are any.
std::pair<int, int> greedy_pair(const Network& network, const std::vector<OperandSet>& list) {
  std::tuple best{true, true, impossible, impossible};
  std::pair chosen{0, 1};
  std::vector<LabelSet> labels;
  std::vector<double> elements;
  for (const OperandSet set : list) {
    labels.push_back(network.kept(set));
    elements.push_back(network.elements(set));
  }
  for (int a = 0; a < std::ssize(list); ++a) {
    for (int b = a + 1; b < std::ssize(list); ++b) {
      const OperandSet both = list[a] | list[b];
      const std::tuple score{count_labels(network.kept(both)) > max_dims,
                             (labels[a] & labels[b]) == 0,
                             network.elements(both) - elements[a] - elements[b],
                             network.products(labels[a] | labels[b])};
      if (score < best) std::tie(best, chosen) = std::pair(score, std::pair(a, b));
    }
  }
  return chosen;
}

/// Follows the given pairs of positions, or greedy ones if there are none.
std::vector<Pairing> listed_pairings(const Network& network,
                                     const std::vector<std::pair<int, int>>& pairs) {
  if (!pairs.empty() && std::ssize(pairs) != network.operands() - 1) {
    throw ShardingError("the order lists " + std::to_string(pairs.size()) + " pairs, but " +
                        std::to_string(network.operands()) + " operands need " +
                        std::to_string(network.operands() - 1));
  }
  std::vector<OperandSet> list(network.operands());
  for (int k = 0; k < network.operands(); ++k) list[k] = OperandSet{1} << k;
  std::vector<Pairing> pairings;
  while (list.size() > 1) {
    const auto [a, b] = pairs.empty() ? greedy_pair(network, list) : pairs[pairings.size()];
    if (a == b || std::min(a, b) < 0 || std::max(a, b) >= std::ssize(list)) {
      throw ShardingError("the order's pair (" + std::to_string(a) + ", " + std::to_string(b) +
                          ") must name two of the " + std::to_string(list.size()) +
                          " tensors that are left");
    }
    const Pairing pairing = pairings.emplace_back(list[a], list[b]);
    if (network.product(pairing).flops == impossible) refuse_wide_intermediate();
    std::erase(list, pairing.first);
    std::erase(list, pairing.second);
    list.push_back(pairing.first | pairing.second);
  }
  return pairings;
}

/// Labels of both inputs first and then each one's own, as a batched matrix product writes them.
std::vector<int> intermediate_labels(const std::vector<StepTensor>& inputs, LabelSet kept) {
  std::vector<int> labels;
  for (const StepTensor& input : inputs) {
    for (const int label : input.labels) {
      if (has_label(kept & ~label_set(labels), label)) labels.push_back(label);
    }
  }
  const LabelSet shared = label_set(inputs.front().labels) & label_set(inputs.back().labels);
  std::stable_partition(labels.begin(), labels.end(),
                        [&](int label) { return has_label(shared, label); });
  return labels;
}

}  // namespace

std::vector<EinsumStep> order_steps(const DimRule& rule,
                                    const std::vector<std::pair<int, int>>& pairs) {
  const Network network(rule);
  // Each product that is made so far is listed under its lowest operand.
  std::vector<StepTensor> made(network.operands());
  for (int k = 0; k < network.operands(); ++k) {
    made[k].id = k;
    for (const DimRule::Dim& dim : rule.inputs[k]) {
      made[k].labels.push_back(dim.broadcast ? no_label : dim.label);
    }
  }
  std::vector<EinsumStep> steps;
  const auto product_of = [&](OperandSet set) -> StepTensor& {
    return made[std::countr_zero(set)];
  };
  const auto add_step = [&](std::vector<StepTensor> inputs, OperandSet set) {
    EinsumStep& step = steps.emplace_back();
    step.result.id = network.operands() + static_cast<int>(steps.size()) - 1;
    step.result.labels = intermediate_labels(inputs, network.kept(set));
    step.inputs = std::move(inputs);
    product_of(set) = step.result;
  };

  const bool search = pairs.empty() && network.operands() <= most_searched_operands;
  for (const auto& [a, b] : search ? cheapest_pairings(network) : listed_pairings(network, pairs)) {
    const Network::Product product = network.product({a, b});
    if (product.sums_first[0]) add_step({product_of(a)}, a);
    if (product.sums_first[1]) add_step({product_of(b)}, b);
    add_step({product_of(a), product_of(b)}, a | b);
  }
  if (steps.empty()) add_step({made[0]}, 1);
  steps.back().result.labels = rule.result;
  return steps;
}

}  // namespace ostraka::detail
