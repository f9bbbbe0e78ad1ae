#include "formats/json_fields.hpp"

#include <algorithm>
#include <ostraka/sharding/limits.hpp>

#include "formats/headers.hpp"

namespace ostraka::detail {
namespace {

/// Each level of nesting costs the parser about 70 bytes, and a real file has four.
bool is_shallow(std::string_view text) {
  constexpr int deepest = 32;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size() && depth <= deepest; ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (!in_string) depth += int{c == '[' || c == '{'} - int{c == ']' || c == '}'};
  }
  return depth <= deepest;
}

bool is_count(const json& number) {
  return number.is_number_unsigned() && number.get<std::uint64_t>() <= max_tensor_bytes;
}

}  // namespace

json parse_object(const Input& file, const std::string& text, const std::string& subject,
                  std::int64_t offset) {
  const std::string damaged = subject + " is damaged: ";
  if (!is_shallow(text)) file.fail(damaged + "it nests too deeply");
  json object;
  try {
    object = json::parse(text);
  } catch (const json::parse_error& error) {
    file.fail(damaged + "it is not JSON at byte " + std::to_string(offset + error.byte - 1));
  } catch (const json::exception&) {
    file.fail(damaged + "it has a number that is too large");
  }
  if (!object.is_object()) file.fail(damaged + "it is not a JSON object");
  return object;
}

json read_object(const Input& file) { return parse_object(file, read_whole(file), "it", 0); }

const std::string& JsonFields::text(const std::string& key) const {
  const auto field = object.find(key);
  if (field == object.end() || !field->is_string()) file.fail(owner + " has no \"" + key + "\"");
  return field->get_ref<const std::string&>();
}

std::int64_t JsonFields::integer(const std::string& key) const {
  const auto field = object.find(key);
  if (field == object.end() || !is_count(*field)) {
    file.fail(owner + " needs \"" + key + "\" as an integer between 0 and 2^62");
  }
  return field->get<std::int64_t>();
}

std::vector<std::int64_t> JsonFields::integers(const std::string& key) const {
  const json& numbers = list(key);
  if (!std::all_of(numbers.begin(), numbers.end(), is_count)) {
    file.fail(owner + " needs \"" + key + "\" as a list of integers between 0 and 2^62");
  }
  return numbers.get<std::vector<std::int64_t>>();
}

const json& JsonFields::list(const std::string& key) const {
  const auto field = object.find(key);
  if (field == object.end() || !field->is_array()) {
    file.fail(owner + " needs \"" + key + "\" as a list");
  }
  return *field;
}

std::map<std::string, std::string> JsonFields::texts(const std::string& key) const {
  std::map<std::string, std::string> found;
  const auto field = object.find(key);
  if (field == object.end() || !field->is_object()) return found;
  for (auto entry = field->begin(); entry != field->end(); ++entry) {
    if (entry->is_string()) found.emplace(entry.key(), entry->get_ref<const std::string&>());
  }
  return found;
}

bool is_utf8(const std::string& text) {
  try {
    return !json(text).dump().empty();
  } catch (const json::type_error&) {
    return false;
  }
}

}  // namespace ostraka::detail
