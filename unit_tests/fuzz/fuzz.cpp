#include "fuzz.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <ostraka/sharding/error.hpp>

namespace ostraka::fuzz {
namespace {

std::vector<Target>& registered() {
  static std::vector<Target> all;
  return all;
}

struct ScratchFolder {
  ScratchFolder() { std::filesystem::create_directory(path); }
  ~ScratchFolder() { std::filesystem::remove_all(path); }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("ostraka-fuzz-" + std::to_string(getpid()));
};

/// Numbers at the edges of the limits and of the integer types.
std::string edge_number(std::mt19937_64& random) {
  constexpr int powers[] = {0, 0, 1, 1, 2, 3, 6, 20, 24, 31, 32, 62, 63};
  const std::uint64_t power = std::uint64_t{1} << powers[random() % std::size(powers)];
  const std::string digits = std::to_string(power + random() % 3 - 1);
  return (random() % 8 == 0 ? "-" : "") + digits + (random() % 16 == 0 ? "0" : "");
}

}  // namespace

Register::Register(Target target) { registered().push_back(std::move(target)); }

const std::vector<Target>& targets() { return registered(); }

const Target& find_target(const std::string& name) {
  std::string names;
  for (const Target& target : targets()) {
    if (target.name == name) return target;
    names += " " + target.name;
  }
  std::fprintf(stderr, "There is no fuzz target '%s' among%s\n", name.c_str(), names.c_str());
  std::exit(2);
}

void expect(const char* property, const std::function<bool()>& holds) {
  try {
    if (holds()) return;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  std::fprintf(stderr, "FAILED: %s\n", property);
  std::abort();
}

std::string write_file(const std::string& name, const std::string& bytes) {
  static const ScratchFolder folder;
  const std::filesystem::path path = folder.path / name;
  std::filesystem::remove(path);  // some file systems flush a file that is overwritten
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

bool accepts(const Target& target, const std::string& input) {
  try {
    target.run(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::string mutated(std::string input, const Target& target, std::mt19937_64& random) {
  const auto below = [&](std::size_t limit) { return random() % limit; };
  const auto part_of = [&](const std::string& text) {
    const std::size_t start = below(text.size() + 1);
    return text.substr(start, 1 + below(16));
  };
  do {
    const std::size_t at = below(input.size() + 1);
    const std::size_t length = below(4);
    switch (below(8)) {
      case 0:
        input.erase(at, below(8) == 0 ? input.size() : 1 + length);
        break;
      case 1:
        input.replace(at, length % 2, 1, static_cast<char>(random()));
        break;
      case 2:
        input.replace(at, length, part_of(target.seeds[below(target.seeds.size())]));
        break;
      case 3: {
        const std::string part = part_of(input);
        for (std::size_t copies = 1 + below(12); copies > 0; --copies) input.insert(at, part);
        break;
      }
      default: {
        const std::size_t start = std::min(input.find_first_of("0123456789", at), input.size());
        const std::size_t end = input.find_first_not_of("0123456789", start);
        input.replace(start, end - start, edge_number(random));
      }
    }
  } while (below(2) == 0);
  return input;
}

}  // namespace ostraka::fuzz
