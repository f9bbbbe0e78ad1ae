#include "batch_rule.hpp"

#include <algorithm>

namespace ostraka::detail {
namespace {

using Answer = std::variant<BatchDim, std::string>;

/// A label that counts through outer x batch size x inner.
struct Carrier {
  friend bool operator==(const Carrier&, const Carrier&) = default;

  int label = 0;
  std::int64_t outer = 1;
  std::int64_t inner = 1;
};

/// The elements that the labels before one, and those after it, count through.
std::pair<std::int64_t, std::int64_t> around(const DimRule& rule, const std::vector<int>& labels,
                                             std::ptrdiff_t position) {
  std::int64_t before = 1;
  std::int64_t after = 1;
  for (std::ptrdiff_t at = 0; at < std::ssize(labels); ++at) {
    if (at != position) (at < position ? before : after) *= rule.extents[labels[at]];
  }
  return {before, after};
}

/// The new label that holds the whole batch, if one does. Only a batch of 1 fits several.
std::optional<Carrier> regrouped(const DimRule& rule, const DimRule::Regrouping& group,
                                 const Carrier& old) {
  const auto [before, after] =
      around(rule, group.from, std::ranges::find(group.from, old.label) - group.from.begin());
  const std::int64_t outer = before * old.outer;
  const std::int64_t inner = old.inner * after;
  std::optional<Carrier> best;
  for (std::ptrdiff_t at = 0; at < std::ssize(group.to); ++at) {
    const auto [left, right] = around(rule, group.to, at);
    if (left == 0 || right == 0 || outer % left != 0 || inner % right != 0) continue;
    if (best && rule.extents[best->label] <= rule.extents[group.to[at]]) continue;
    best = {group.to[at], outer / left, inner / right};
  }
  return best;
}

Answer follow_carrier(const DimRule& rule, Carrier carrier) {
  if (rule.is_coupled(carrier.label)) return "it works along the batch dim";
  for (const DimRule::Regrouping& group : rule.regroupings) {
    if (std::ranges::count(group.from, carrier.label) == 0) continue;
    const std::optional<Carrier> next = regrouped(rule, group, carrier);
    if (!next) return "no one dim of its result holds the batch";
    carrier = *next;
    break;
  }
  const auto dim = std::ranges::find(rule.result, carrier.label);
  if (dim == rule.result.end()) return BatchDim::reduced(rule.reduction);
  return BatchDim::along(static_cast<int>(dim - rule.result.begin()), carrier.outer, carrier.inner);
}

}  // namespace

Answer follow_batch(const Operation& operation, const DimRule& rule,
                    std::span<const BatchDim> inputs, std::span<const ElementType> types) {
  const std::string reduce_first = "it needs the whole of a reduction over the batch";
  std::optional<Carrier> carrier;
  std::optional<BatchDim> terms;
  for (int k = 0; k < std::ssize(inputs); ++k) {
    const BatchDim& input = inputs[k];
    if (input.kind == BatchDim::Kind::along) {
      const DimRule::Dim& dim = rule.inputs[k][input.dim];
      if (dim.broadcast) return "it broadcasts the batch dim";
      const Carrier own{dim.label, input.outer, input.inner};
      if (carrier && *carrier != own) return "it combines different samples of its operands";
      carrier = own;
    } else if (input.kind == BatchDim::Kind::reduced) {
      const Linearity linearity = operation.linearity();
      if (linearity == Linearity::none || !operation.passes_terms(k, input.op, types) ||
          (terms && (linearity == Linearity::in_each || *terms != input))) {
        return reduce_first;
      }
      terms = input;
    }
  }
  if (!carrier) return terms.value_or(BatchDim::none());
  return terms ? Answer(reduce_first) : follow_carrier(rule, *carrier);
}

}  // namespace ostraka::detail
