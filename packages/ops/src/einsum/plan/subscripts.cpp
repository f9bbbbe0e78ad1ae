#include "subscripts.hpp"

#include <algorithm>

#include "labels.hpp"
#include "read_subscripts.hpp"

namespace ostraka::detail {
namespace {

std::string label_phrase(const DimRule& rule, int label) {
  return label < letter_labels || has_symbol(rule, label)
             ? "label '" + label_name(rule, label) + "'"
             : "a dim of '...'";
}

std::string operand_phrase(std::size_t number, std::span<const Extents> shapes) {
  return "operand " + std::to_string(number) + ", of shape " + to_string(shapes[number]);
}

int ellipsis_dims(const DimRule& rule, const TensorSubscripts& tensor, std::size_t number,
                  std::span<const Extents> shapes) {
  const std::span labels(tensor.labels);
  const auto spare = std::ssize(shapes[number]) - std::ssize(labels);
  if (spare < 0 || (spare > 0 && !tensor.ellipsis)) {
    throw ShardingError(operand_phrase(number, shapes) + ", has " + std::to_string(labels.size()) +
                        " labels '" +
                        label_names(rule, labels.first(std::min<std::size_t>(labels.size(), 20))) +
                        "'; give it one for each dim, or '...' for the others");
  }
  return static_cast<int>(spare);
}

/// Finds each label's extent. An extent of 1 broadcasts, except against the same operand's.
void match_extents(DimRule& rule, std::span<const Extents> shapes) {
  rule.extents.fill(1);
  std::array<std::size_t, max_labels> source{};
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    const std::vector<DimRule::Dim>& dims = rule.inputs[k];
    for (std::size_t d = 0; d < dims.size(); ++d) {
      const int label = dims[d].label;
      const std::int64_t extent = shapes[k][d];
      for (std::size_t other = 0; other < d; ++other) {
        if (dims[other].label != label || shapes[k][other] == extent) continue;
        throw ShardingError(label_phrase(rule, label) + " is repeated in " +
                            operand_phrase(k, shapes) +
                            ", on dims of different extents; a diagonal needs equal ones");
      }
      if (extent == 1 || extent == rule.extents[label]) continue;
      if (rule.extents[label] != 1) {
        throw ShardingError(
            label_phrase(rule, label) + " has extent " + std::to_string(rule.extents[label]) +
            " in " + operand_phrase(source[label], shapes) + ", but " + std::to_string(extent) +
            " in " + operand_phrase(k, shapes) + "; they must be equal, or one of them 1");
      }
      rule.extents[label] = extent;
      source[label] = k;
    }
  }
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    for (std::size_t d = 0; d < shapes[k].size(); ++d) {
      rule.inputs[k][d].broadcast = shapes[k][d] != rule.extents[rule.inputs[k][d].label];
    }
  }
}

/// An ellipsis that the result lacks is summed over.
std::vector<int> result_labels(const DimRule& rule, const Subscripts& subscripts, int ellipsis) {
  std::array<int, max_labels> uses{};
  for (const TensorSubscripts& input : subscripts.inputs) {
    for (const int label : input.labels) ++uses[label];
  }
  TensorSubscripts output = subscripts.output.value_or(TensorSubscripts{{}, 0});
  if (!subscripts.output) {
    for (int label = 0; label < max_labels; ++label) {
      if (uses[label] == 1) output.labels.push_back(label);
    }
    std::ranges::sort(output.labels, {}, [&](int label) { return label_name(rule, label); });
  }
  LabelSet seen = 0;
  for (const int label : output.labels) {
    if (uses[label] == 0) {
      throw ParseError("the result's " + label_phrase(rule, label) + " is in no operand");
    }
    if (has_label(seen, label)) throw ParseError("the result repeats " + label_phrase(rule, label));
    seen |= label_bit(label);
  }
  return output.expanded(ellipsis, ellipsis);
}

}  // namespace

DimRule parse_subscripts(std::string_view expression, std::span<const Extents> shapes) {
  const Subscripts subscripts = read_subscripts(expression);
  if (subscripts.inputs.size() != shapes.size()) {
    throw ShardingError("the expression lists " + std::to_string(subscripts.inputs.size()) +
                        " operands, but " + std::to_string(shapes.size()) + " are given");
  }
  const auto too_large = [](const Extents& shape) { return shape.size() > max_dims; };
  if (shapes.size() > max_operands || std::any_of(shapes.begin(), shapes.end(), too_large)) {
    throw ShardingError("at most 64 operands of at most 8 dims are allowed");
  }
  DimRule rule;
  rule.symbols = subscripts.symbols;
  std::vector<int> spare_dims;
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    spare_dims.push_back(ellipsis_dims(rule, subscripts.inputs[k], k, shapes));
  }
  const int ellipsis = *std::max_element(spare_dims.begin(), spare_dims.end());

  for (std::size_t k = 0; k < shapes.size(); ++k) {
    std::vector<DimRule::Dim>& dims = rule.inputs.emplace_back();
    for (const int label : subscripts.inputs[k].expanded(spare_dims[k], ellipsis))
      dims.push_back({label});
  }
  match_extents(rule, shapes);
  rule.result = result_labels(rule, subscripts, ellipsis);
  if (rule.result.size() > max_dims) {
    throw ShardingError("the result '" + label_names(rule, rule.result) + "' has more than 8 dims");
  }
  return rule;
}

}  // namespace ostraka::detail
