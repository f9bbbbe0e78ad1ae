// Labels are numbered: the letters in ASCII order, then the dims of an ellipsis.
#pragma once

#include <bit>
#include <cstdint>
#include <ostraka/ops/detail/einsum_plan.hpp>
#include <string>
#include <vector>

namespace ostraka::detail {

inline constexpr int letter_labels = 52;

/// The dims of an ellipsis show as digits, and a dim that broadcasts as '_'.
constexpr char label_name(int label) {
  if (label == no_label) return '_';
  if (label >= letter_labels) return static_cast<char>('0' + label - letter_labels);
  return static_cast<char>(label < 26 ? 'A' + label : 'a' + label - 26);
}

inline std::string label_names(const std::vector<int>& labels) {
  std::string names;
  for (const int label : labels) names += label_name(label);
  return names;
}

/// One bit for each label.
using LabelSet = std::uint64_t;
using LabelExtents = std::array<std::int64_t, max_labels>;

constexpr LabelSet label_bit(int label) { return label == no_label ? 0 : LabelSet{1} << label; }
constexpr bool has_label(LabelSet set, int label) { return (set & label_bit(label)) != 0; }

inline LabelSet label_set(const std::vector<int>& labels) {
  LabelSet set = 0;
  for (const int label : labels) set |= label_bit(label);
  return set;
}

inline std::vector<int> label_list(LabelSet set) {
  std::vector<int> labels;
  for (; set != 0; set &= set - 1) labels.push_back(std::countr_zero(set));
  return labels;
}

inline double extent_product(LabelSet set, const LabelExtents& extents) {
  double product = 1;
  for (; set != 0; set &= set - 1) product *= static_cast<double>(extents[std::countr_zero(set)]);
  return product;
}

inline LabelSet input_labels(const EinsumStep& step) {
  LabelSet set = 0;
  for (const StepTensor& input : step.inputs) set |= label_set(input.labels);
  return set;
}

}  // namespace ostraka::detail
