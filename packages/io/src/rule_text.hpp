// Globs and rules as text. Failures are `ParseError`s.
#pragma once

#include <ostraka/io/named_sharding.hpp>

namespace ostraka::detail {

class Glob {
 public:
  /// Errors start with `subject`.
  Glob(const std::string& text, const std::string& subject);

  /// Whether the name is the glob itself, or fits it.
  bool matches(const std::string& name) const;

 private:
  std::string text_;
  std::vector<std::string> patterns_;  ///< With each choice from its braces.
};

/// One rule a line, in UTF-8 or UTF-16, with any line ends. A comment starts at a '#' that starts
/// a line or follows a space.
std::vector<NamedSharding> parse_rules(std::string_view bytes, const std::string& path);

}  // namespace ostraka::detail
