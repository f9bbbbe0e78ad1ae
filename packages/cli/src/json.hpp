#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace ostraka::cli {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8, which a path may hold, become the replacement character.
inline std::string to_line(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ostraka::cli
