// Rules give placements to tensors by name: GLOB=PLACEMENTS. Failures are `ParseError`s.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ostraka::cli {

struct Rule {
  /// Whether the name is the glob itself, or fits it.
  bool matches(const std::string& name) const;

  std::string glob;
  std::string placements;
  std::string origin;                 ///< For errors: "--rule", or a file and a line.
  std::vector<std::string> patterns;  ///< The glob with each choice from its braces.
};

Rule parse_rule(std::string_view text, const std::string& origin);

/// One rule a line, in UTF-8 or UTF-16, with any line ends. A comment starts at a '#' that starts
/// a line or follows a space.
std::vector<Rule> parse_rules(std::string_view bytes, const std::string& path);

}  // namespace ostraka::cli
