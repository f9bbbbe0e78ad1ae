#include "support/vectors.hpp"

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "default_vectors.hpp"

namespace ostraka::test {

std::vector<nlohmann::json> read_vectors(const std::string& file_name) {
  const char* folder = std::getenv("OSTRAKA_TEST_VECTORS");
  if (folder == nullptr || *folder == '\0') folder = OSTRAKA_DEFAULT_VECTORS;
  const std::string path = std::string(folder) + "/" + file_name;

  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open the conformance vectors " + path);
  std::vector<nlohmann::json> cases;
  for (std::string line; std::getline(file, line);) {
    const bool blank = line.find_first_not_of(" \t\r") == std::string::npos;
    if (!blank) cases.push_back(nlohmann::json::parse(line));
  }
  if (cases.empty()) throw std::runtime_error("no conformance vectors in " + path);
  return cases;
}

}  // namespace ostraka::test
