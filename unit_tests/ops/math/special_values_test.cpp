// Values and gradients at zeros, infinities and NaN, against those recorded from PyTorch.
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <support/test.hpp>

#include "reference.hpp"

namespace ostraka::test {
namespace {

std::vector<double> numbers_in(const nlohmann::json& text) {
  std::istringstream words(text.get<std::string>());
  std::vector<double> numbers;
  for (std::string word; words >> word;) numbers.push_back(std::stod(word));
  return numbers;
}

Value record_case(const nlohmann::json& recorded, const Value& a, const Value& b) {
  if (recorded.contains("exponent")) return pow(a, numbers_in(recorded["exponent"])[0]);
  if (recorded.contains("base")) return pow(numbers_in(recorded["base"])[0], a);
  const std::map<std::string, std::function<Value()>> functions{
      {"neg", [&] { return -a; }},
      {"abs", [&] { return abs(a); }},
      {"exp", [&] { return exp(a); }},
      {"log", [&] { return log(a); }},
      {"sqrt", [&] { return sqrt(a); }},
      {"tanh", [&] { return tanh(a); }},
      {"relu", [&] { return relu(a); }},
      {"add", [&] { return a + b; }},
      {"sub", [&] { return a - b; }},
      {"mul", [&] { return a * b; }},
      {"div", [&] { return a / b; }},
      {"pow", [&] { return pow(a, b); }},
      {"maximum", [&] { return maximum(a, b); }},
      {"minimum", [&] { return minimum(a, b); }},
      {"sum", [&] { return sum(a, 1); }},
      {"mean", [&] { return mean(a, 1); }},
      {"prod", [&] { return prod(a, 1); }},
      {"amax", [&] { return max(a, 1); }},
      {"amin", [&] { return min(a, 1); }},
      {"norm", [&] { return norm(a, 1); }},
      {"softmax", [&] { return softmax(a, 1); }},
      {"log_softmax", [&] { return log_softmax(a, 1); }}};
  return functions.at(recorded["name"].get<std::string>())();
}

/// A line for each element that differs.
std::string differences(const AnyShardedView& view, const nlohmann::json& text) {
  const std::vector<double> actual = reals_of(view);
  const std::vector<double> expected = numbers_in(text);
  REQUIRE(actual.size() == expected.size());
  std::ostringstream lines;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double x = actual[i], y = expected[i];
    if (x == y || std::abs(x - y) < 1e-10 || (std::isnan(x) && std::isnan(y))) continue;
    lines << view.label() << "[" << i << "] is " << x << ", not " << y << '\n';
  }
  return lines.str();
}

}  // namespace

TEST_CASE("values and gradients at special points are PyTorch's", "[kernels]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  std::ifstream file(OSTRAKA_SPECIAL_VALUES);
  int cases = 0;
  std::string report;
  for (std::string line; std::getline(file, line); ++cases) {
    const nlohmann::json recorded = nlohmann::json::parse(line);
    const auto shape = recorded["shape"].get<Indices>();
    const std::string names[] = {"a", "b"};
    Graph graph;
    std::vector<Value> inputs;
    std::vector<NamedSharding> given;
    const auto add_input = [&](const std::string& name, const Indices& of, const auto& text) {
      const AnyShardedView row = row_of(numbers_in(text), mesh, "R");
      given.emplace_back(name, redistribute(reshape(row, of), "S(-1)"));
      return graph.input<double>(name, of);
    };
    for (const auto& text : recorded["inputs"]) {
      inputs.push_back(add_input(names[inputs.size()], shape, text));
    }
    const Value result = record_case(recorded, inputs.front(), inputs.back());
    const std::vector<Value> slopes =
        gradients({result}, inputs, {add_input("seed", result.shape(), recorded["seed"])});
    graph.output("result", result);
    for (std::size_t k = 0; k < slopes.size(); ++k) graph.output("d_" + names[k], slopes[k]);
    const Program program = compile(graph, mesh, given);
    program();
    std::string wrong = differences(program["result"], recorded["result"]);
    for (std::size_t k = 0; k < slopes.size(); ++k) {
      wrong += differences(program["d_" + names[k]], recorded["gradients"][k]);
    }
    if (!wrong.empty()) report += line.substr(0, line.find("shape")) + "\n" + wrong;
  }
  INFO(report);
  CHECK(report.empty());
  CHECK(cases > 40);
}

}  // namespace ostraka::test
