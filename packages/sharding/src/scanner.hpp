#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ostraka::detail {

/// Whether notation can spell this as the name of an axis.
bool is_name(std::string_view text);

std::string lower_case(std::string_view text);

/// Reads notation token by token. Spaces between tokens are skipped.
class Scanner {
 public:
  /// `subject` and `example` go into error messages, and must outlive the scanner.
  Scanner(std::string_view text, std::string_view subject, std::string_view example);

  /// The place of the next token, for `rewind` and `fail_at`.
  std::size_t mark();
  void rewind(std::size_t place) { next_ = place; }

  /// The next character, or '\0' at the end.
  char peek();
  bool at_end() { return mark() == text_.size(); }
  bool at_number();
  /// Takes the next character if it is one of these.
  bool accept(std::string_view characters);
  void expect(char character);

  std::int64_t number();
  /// Takes a name, which may be in quotes. Empty if there is none.
  std::string word();
  /// Takes a name and the '=' or ':' after it. Empty if they are not next.
  std::string key();

  /// Takes any opening brackets, and returns what must close them, innermost first.
  std::string open_brackets();
  /// Whether a list ends here.
  bool at_close() { return at_end() || std::string_view(")]}").find(peek()) != std::string::npos; }
  void close_brackets(std::string_view closers);
  /// Fails unless all the text has been read.
  void finish();

  [[noreturn]] void fail(const std::string& problem) { fail_at(mark(), problem); }
  [[noreturn]] void fail_at(std::size_t place, const std::string& problem) const;

 private:
  std::string text_;
  std::string_view subject_;
  std::string_view example_;
  std::size_t next_ = 0;
};

}  // namespace ostraka::detail
