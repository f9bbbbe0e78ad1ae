#include "subscripts.hpp"

#include <algorithm>
#include <optional>

#include "labels.hpp"

namespace ostraka::detail {
namespace {

/// The subscripts of one tensor.
struct Term {
  /// With the last `dims` of the `all_dims` ellipsis labels in the place of its ellipsis.
  std::vector<int> expanded(int dims, int all_dims) const {
    std::vector<int> labels = letters;
    for (int i = 0; ellipsis && i < dims; ++i) {
      labels.insert(labels.begin() + *ellipsis + i, letter_labels + all_dims - dims + i);
    }
    return labels;
  }

  std::vector<int> letters;
  std::optional<int> ellipsis;  ///< How many letters come before it.
};

struct Terms {
  std::vector<Term> inputs{1};
  std::optional<Term> output;
};

Terms read_terms(std::string_view text) {
  if (std::ssize(text) > max_notation_bytes) throw ParseError("the expression is over 1 MiB long");
  Terms terms;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto refuse = [&](const std::string& problem) {
      throw ParseError("at character " + std::to_string(at + 1) + ", " + problem);
    };
    Term& term = terms.output ? *terms.output : terms.inputs.back();
    const char c = text[at];
    if (c >= 'A' && c <= 'Z') {
      term.letters.push_back(c - 'A');
    } else if (c >= 'a' && c <= 'z') {
      term.letters.push_back(c - 'a' + 26);
    } else if (c == ',') {
      if (terms.output) refuse("a comma follows '->', but there is only one result");
      terms.inputs.emplace_back();
    } else if (c == '.') {
      if (text.substr(at, 3) != "...") refuse("a '.' is not part of '...'");
      if (term.ellipsis) refuse("a tensor has a second '...'");
      term.ellipsis = static_cast<int>(term.letters.size());
      at += 2;
    } else if (text.substr(at, 2) == "->") {
      if (terms.output) refuse("there is a second '->'");
      terms.output.emplace();
      ++at;
    } else if (c != ' ') {
      refuse((c > ' ' && c <= '~' ? std::string{'\'', c, '\''} : "a byte") +
             " is not a letter, ',', '...' or '->'");
    }
  }
  return terms;
}

std::string label_phrase(int label) {
  return label < letter_labels ? std::string("label '") + label_name(label) + "'"
                               : "a dim of '...'";
}

std::string operand_phrase(std::size_t number, std::span<const Extents> shapes) {
  return "operand " + std::to_string(number) + ", of shape " + to_string(shapes[number]);
}

int ellipsis_dims(const Term& term, std::size_t number, std::span<const Extents> shapes) {
  const auto spare = std::ssize(shapes[number]) - std::ssize(term.letters);
  if (spare < 0 || (spare > 0 && !term.ellipsis)) {
    throw ShardingError(operand_phrase(number, shapes) + ", has " +
                        std::to_string(term.letters.size()) + " labels '" +
                        label_names(term.letters).substr(0, 20) +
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
        throw ShardingError(label_phrase(label) + " is repeated in " + operand_phrase(k, shapes) +
                            ", on dims of different extents; a diagonal needs equal ones");
      }
      if (extent == 1 || extent == rule.extents[label]) continue;
      if (rule.extents[label] != 1) {
        throw ShardingError(
            label_phrase(label) + " has extent " + std::to_string(rule.extents[label]) + " in " +
            operand_phrase(source[label], shapes) + ", but " + std::to_string(extent) + " in " +
            operand_phrase(k, shapes) + "; they must be equal, or one of them 1");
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

std::vector<int> result_labels(const Terms& terms, int ellipsis) {
  std::array<int, letter_labels> uses{};
  for (const Term& term : terms.inputs) {
    for (const int label : term.letters) ++uses[label];
  }
  Term output = terms.output.value_or(Term{{}, 0});
  for (int label = 0; label < letter_labels && !terms.output; ++label) {
    if (uses[label] == 1) output.letters.push_back(label);
  }
  LabelSet seen = 0;
  for (const int label : output.letters) {
    if (uses[label] == 0)
      throw ParseError("the result's " + label_phrase(label) + " is in no operand");
    if (has_label(seen, label)) throw ParseError("the result repeats " + label_phrase(label));
    seen |= label_bit(label);
  }
  if (ellipsis > 0 && !output.ellipsis) {
    throw ShardingError("'...' stands for " + std::to_string(ellipsis) +
                        " dims, so the result needs '...' too");
  }
  return output.expanded(ellipsis, ellipsis);
}

}  // namespace

DimRule parse_subscripts(std::string_view expression, std::span<const Extents> shapes) {
  const Terms terms = read_terms(expression);
  if (terms.inputs.size() != shapes.size()) {
    throw ShardingError("the expression lists " + std::to_string(terms.inputs.size()) +
                        " operands, but " + std::to_string(shapes.size()) + " are given");
  }
  const auto too_large = [](const Extents& shape) { return shape.size() > max_dims; };
  if (shapes.size() > max_operands || std::any_of(shapes.begin(), shapes.end(), too_large)) {
    throw ShardingError("at most 64 operands of at most 8 dims are allowed");
  }
  std::vector<int> spare_dims;
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    spare_dims.push_back(ellipsis_dims(terms.inputs[k], k, shapes));
  }
  const int ellipsis = *std::max_element(spare_dims.begin(), spare_dims.end());

  DimRule rule;
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    std::vector<DimRule::Dim>& dims = rule.inputs.emplace_back();
    for (const int label : terms.inputs[k].expanded(spare_dims[k], ellipsis))
      dims.push_back({label});
  }
  match_extents(rule, shapes);
  rule.result = result_labels(terms, ellipsis);
  if (rule.result.size() > max_dims) {
    throw ShardingError("the result '" + label_names(rule.result) + "' has more than 8 dims");
  }
  return rule;
}

}  // namespace ostraka::detail
