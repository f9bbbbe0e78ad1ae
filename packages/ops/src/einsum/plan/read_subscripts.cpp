#include "read_subscripts.hpp"

#include <algorithm>

#include "labels.hpp"

namespace ostraka::detail {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view arrow_sign = "\xE2\x86\x92";
constexpr std::string_view ellipsis_sign = "\xE2\x80\xA6";
constexpr std::string_view first_symbol = "\xC3\x80";

int label_of_letter(char c) {
  if (c >= 'A' && c <= 'Z') return c - 'A';
  return c >= 'a' && c <= 'z' ? c - 'a' + 26 : no_label;
}

/// The first UTF-8 character of the text, or nothing if that is malformed.
std::string_view first_character(std::string_view text) {
  const auto leading_ones = [](char c) { return std::countl_one(static_cast<unsigned char>(c)); };
  const std::size_t bytes = leading_ones(text[0]);
  if (bytes == 0) return text.substr(0, 1);
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  const auto continues = [&](char c) { return leading_ones(c) == 1; };
  return std::ranges::all_of(text.substr(1, bytes - 1), continues) ? text.substr(0, bytes) : "";
}

/// Gives characters beyond ASCII the labels that the text's letters and ellipses leave free.
class SymbolLabels {
 public:
  SymbolLabels(std::string_view text, std::vector<std::string>& symbols) : symbols_(symbols) {
    for (const char c : text) taken_ |= label_bit(label_of_letter(c));
    if (text.find("...") != text.npos) taken_ |= (label_bit(max_dims) - 1) << letter_labels;
  }

  /// `max_labels` if none is left.
  int of(std::string_view symbol) {
    const auto known = std::ranges::find(symbols_, symbol);
    if (known != symbols_.end()) return static_cast<int>(known - symbols_.begin());
    const int label = lowest_label(~taken_);
    if (label == max_labels) return label;
    taken_ |= label_bit(label);
    symbols_.resize(label);
    symbols_.emplace_back(symbol);
    return label;
  }

 private:
  std::vector<std::string>& symbols_;
  LabelSet taken_ = 0;
};

}  // namespace

std::vector<int> TensorSubscripts::expanded(int dims, int all_dims) const {
  std::vector<int> all = labels;
  for (int i = 0; ellipsis && i < dims; ++i) {
    all.insert(all.begin() + *ellipsis + i, letter_labels + all_dims - dims + i);
  }
  return all;
}

Subscripts read_subscripts(std::string_view text) {
  if (std::ssize(text) > max_notation_bytes) throw ParseError("the expression is over 1 MiB long");
  Subscripts all;
  SymbolLabels symbols(text, all.symbols);
  for (std::size_t column = 1; !text.empty();) {
    const auto refuse = [&](const std::string& problem) {
      throw ParseError("at character " + std::to_string(column) + ", " + problem);
    };
    TensorSubscripts& tensor = all.output ? *all.output : all.inputs.back();
    std::string_view token = first_character(text);
    if (label_of_letter(text[0]) != no_label) {
      tensor.labels.push_back(label_of_letter(text[0]));
    } else if (token == ",") {
      if (all.output) refuse("a comma follows '->', but there is only one result");
      all.inputs.emplace_back();
    } else if (token == ".") {
      if (token = text.substr(0, 3); token != "...") refuse("a '.' is not part of '...'");
      if (tensor.ellipsis) refuse("a tensor has a second '...'");
      tensor.ellipsis = static_cast<int>(tensor.labels.size());
    } else if (text.starts_with("->")) {
      if (all.output) refuse("there is a second '->'");
      all.output.emplace();
      token = "->";
    } else if (token == arrow_sign || token == ellipsis_sign) {
      refuse("write '" + std::string(token) + (token == arrow_sign ? "' as '->'" : "' as '...'"));
    } else if (token >= first_symbol && token != byte_order_mark) {
      if (tensor.labels.emplace_back(symbols.of(token)) == max_labels) {
        refuse("there are over 128 labels, with '...' counted as 8; contract some operands first");
      }
    } else if (token != " " && token != no_break_space && token != byte_order_mark) {
      const bool is_printable = token > " " && token <= "~";
      refuse((is_printable ? "'" + std::string(token) + "'" : "a byte") +
             " is not a letter, ',', '...' or '->'");
    }
    column += token[0] == '.' || token[0] == '-' ? token.size() : 1;
    text.remove_prefix(token.size());
  }
  return all;
}

}  // namespace ostraka::detail
