// What a fuzz target is written with. A target gives any bytes to one parser, which must accept
// them or throw an `ostraka::Error`: never crash, hang or throw anything else.
#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

namespace ostraka::fuzz {

struct Target {
  std::string name;
  std::vector<std::string> seeds;  ///< Inputs that the parser accepts, covering its grammar.
  /// Parses the input, and then checks the result with `expect`.
  std::function<void(const std::string& input)> run;
};

/// `const Register name({"name", {seeds}, run});` at namespace scope adds a target.
struct Register {
  explicit Register(Target target);
};

/// Aborts if the property is false, or throws.
void expect(const char* property, const std::function<bool()>& holds);

/// Writes a file in this process's scratch folder, and returns its path.
std::string write_file(const std::string& name, const std::string& bytes);

// For the drivers.

const std::vector<Target>& targets();
/// Exits with the list of names if there is no such target.
const Target& find_target(const std::string& name);
/// Runs one input; false if the parser refused it.
bool accepts(const Target& target, const std::string& input);
/// A few random edits, which know about numbers and borrow parts of the target's seeds.
std::string mutated(std::string input, const Target& target, std::mt19937_64& random);

}  // namespace ostraka::fuzz
