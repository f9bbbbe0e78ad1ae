#include "rule_text.hpp"

#include <fnmatch.h>
#include <iconv.h>

#include <algorithm>
#include <clocale>
#include <ostraka/sharding/error.hpp>
#include <utility>

namespace ostraka {
namespace detail {
namespace {

/// What editors and web pages put in the place of plain characters.
constexpr std::pair<std::string_view, std::string_view> typography[] = {
    {"\r\n", "\n"},   {"\r", "\n"},    {"\t", " "},     {"\u00a0", " "},
    {"\u202f", " "},  {"\u200b", ""},  {"\ufeff", ""},  {"\u201c", "\""},
    {"\u201d", "\""}, {"\u2018", "'"}, {"\u2019", "'"}, {"\u2212", "-"}};

std::string plain(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto* found =
        std::find_if(std::begin(typography), std::end(typography),
                     [&](const auto& pair) { return text.starts_with(pair.first); });
    const bool is_plain = found == std::end(typography);
    result += is_plain ? text.substr(0, 1) : found->second;
    text.remove_prefix(is_plain ? 1 : found->first.size());
  }
  return result;
}

/// PowerShell and Notepad write UTF-16, with a mark at the start.
std::string in_utf8(std::string bytes, const std::string& path) {
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) return bytes;
  std::string text(2 * bytes.size(), '\0');
  char *from = bytes.data(), *to = text.data();
  std::size_t unread = bytes.size(), room = text.size();
  if (iconv_t converter = iconv_open("UTF-8", "UTF-16"); converter != iconv_t(-1)) {
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
  }
  if (unread != 0) throw ParseError("'" + path + "' cannot be read as UTF-16; save it as UTF-8");
  return text.substr(0, text.size() - room);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \n") + 1);
}

/// Without the spaces and the quotes around it.
std::string_view bare(std::string_view text) {
  text = trimmed(text);
  const bool in_quotes = text.size() > 1 && (text[0] == '"' || text[0] == '\'') &&
                         text.find(text[0], 1) == text.size() - 1;
  return in_quotes ? trimmed(text.substr(1, text.size() - 2)) : text;
}

std::size_t find_unescaped(std::string_view text, char wanted, std::size_t from = 0) {
  for (std::size_t i = from; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == wanted) return i;
  }
  return std::string_view::npos;
}

/// "a.{q,k}" gives "a.q" and "a.k". Gives nothing past the limit.
std::vector<std::string> expand_braces(std::string_view glob) {
  constexpr std::size_t most_patterns = 256;
  std::vector<std::string> patterns(1);
  while (!glob.empty()) {
    const std::size_t open = find_unescaped(glob, '{'), close = find_unescaped(glob, '}', open);
    const std::string_view head = glob.substr(0, close == std::string_view::npos ? close : open);
    std::string_view choices = close == std::string_view::npos
                                   ? std::string_view()
                                   : glob.substr(open + 1, close - open - 1);
    glob = close == std::string_view::npos ? std::string_view() : glob.substr(close + 1);
    std::vector<std::string> longer;
    for (std::size_t comma = 0; comma != std::string_view::npos; choices.remove_prefix(comma + 1)) {
      comma = find_unescaped(choices, ',');
      for (const std::string& start : patterns) {
        longer.emplace_back(start).append(head).append(trimmed(choices.substr(0, comma)));
      }
      if (longer.size() > most_patterns) return {};
    }
    patterns = std::move(longer);
  }
  return patterns;
}

}  // namespace

Glob::Glob(const std::string& text, const std::string& subject) : text_(text) {
  constexpr std::size_t longest_glob = 1024;
  if (text.size() > longest_glob) throw ParseError(subject + " has a glob of more than 1024 bytes");
  patterns_ = expand_braces(text);
  if (patterns_.empty())
    throw ParseError(subject + " has more than 256 choices in its braces; use '*'");
}

bool Glob::matches(const std::string& name) const {
  // So that '?' is one character, and not one byte.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const bool fits = std::any_of(
      patterns_.begin(), patterns_.end(),
      [&](const std::string& pattern) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; });
  uselocale(before);
  return fits || name == text_;
}

}  // namespace detail

NamedSharding parse_rule(std::string_view text, const std::string& origin) {
  using namespace detail;
  const std::string cleaned = plain(text);
  const std::string_view line = bare(cleaned);
  const std::string subject = origin + ": '" + std::string(line.substr(0, 200)) + "'";
  // Placements may hold a '=' too, inside their brackets.
  const std::size_t equals = find_unescaped(line, '=');
  const std::string_view glob = bare(line.substr(0, equals));
  const std::string_view placements =
      equals == std::string_view::npos ? std::string_view() : bare(line.substr(equals + 1));
  if (glob.empty() || placements.empty()) {
    throw ParseError(subject + " is not a rule; write GLOB=PLACEMENTS, such as *.weight=tp:S(1)");
  }
  NamedSharding rule{std::string(glob), placements};
  rule.origin = origin.empty() ? "a rule" : origin;
  Glob(rule.name, subject);
  return rule;
}

std::vector<NamedSharding> detail::parse_rules(std::string_view bytes, const std::string& path) {
  const std::string text = plain(in_utf8(std::string(bytes), path));
  if (text.find('\0') != std::string_view::npos)
    throw ParseError("'" + path + "' is not text in UTF-8");
  std::vector<NamedSharding> rules;
  int number = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    ++number;
    std::string_view line = trimmed(std::string_view(text).substr(start, end - start));
    line = line.substr(0, line.starts_with('#') ? 0 : line.find(" #"));
    if (line.empty()) continue;
    rules.push_back(parse_rule(line, "'" + path + "', line " + std::to_string(number)));
  }
  return rules;
}

}  // namespace ostraka
