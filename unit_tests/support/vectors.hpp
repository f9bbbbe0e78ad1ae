#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace ostraka::test {

/// The cases of a conformance file such as "layout.jsonl", from the folder OSTRAKA_TEST_VECTORS or
/// else unit_tests/data. Throws if the file is missing or empty.
std::vector<nlohmann::json> read_vectors(const std::string& file_name);

}  // namespace ostraka::test
