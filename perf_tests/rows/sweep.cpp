// Each operation on each type, dim and layout, against the best case of its family. NumPy is asked
// about those that take over three times as long for each byte.
#include <algorithm>
#include <map>
#include <ostraka/ostraka.hpp>
#include <sstream>

#include "harness/one_rank.hpp"
#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "peers/python.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace sweep {
namespace {

using namespace ostraka;
using View = const AnyShardedView&;
constexpr double steepest = 3;
/// A large cache takes a hundred turns to give up what it held before.
constexpr double settling_seconds = 0.25;

/// Operands are `[:, :stop:step]` of an array with these dims, of which the first is as long as it
/// takes to fill 8 MiB. Results are dense.
struct Layout {
  std::string name;
  std::vector<Index> extents;
  bool left = false, result_left = false;
  Index stop = extents[0], step = 1;
};

const std::vector<Layout> layouts{{"rows", {1024}},
                                  {"columns", {1024}, true, true},
                                  {"transposed", {1024}, true, false},
                                  {"cube", {100, 100}},
                                  {"n,1", {1}},
                                  {"n,2", {2}},
                                  {"n,3", {3}},
                                  {"n,4", {4}},
                                  {"n,5", {5}},
                                  {"n,3-transposed", {3}, true, false},
                                  {"n,10", {10}},
                                  {"n,40", {40}},
                                  {"n,50,3", {50, 3}},
                                  {"n,3[:2]", {3}, false, false, 2},
                                  {"n,130[:128]", {130}, false, false, 128},
                                  {"rows[::2]", {2048}, false, false, 2048, 2}};

struct Operands {
  AnyShardedView a, b, row, column, flags;
};

struct Operation {
  std::string name;
  std::string family;  ///< Those with the same arithmetic.
  std::vector<AnyShardedView Operands::*> reads;
  /// With no `into`, it returns the result.
  std::function<AnyShardedView(const Operands& x, int dim, const detail::Into* into)> run;
  bool has_dim = false;
};

template <class Call>
Operation make(const std::string& name, const std::string& family,
               std::vector<AnyShardedView Operands::*> reads, bool has_dim, Call call) {
  const auto run = [call](const Operands& x, int dim, const auto* output) -> AnyShardedView {
    if (output == nullptr) return call(x, dim);
    return call(x, dim, *output), output->output;
  };
  return {name, family.empty() ? name : family, std::move(reads), run, has_dim};
}

std::vector<Operation> operations() {
  constexpr auto a = &Operands::a, b = &Operands::b;
#define MAP(name, family, call, ...) \
  make(name, family, {__VA_ARGS__}, false, [](const Operands& x, int, auto... to) { return call; })
#define ON_DIM(name, family, call) \
  make(name, family, {a}, true, [](const Operands& x, int dim, auto... to) { return call; })
#define ALONG(function, family) ON_DIM(#function, family, function(x.a, dim, to...))
  return {MAP("add", "map", add(x.a, x.b, to...), a, b),
          MAP("add-row", "map", add(x.a, x.row, to...), a, &Operands::row),
          MAP("mul-column", "map", mul(x.a, x.column, to...), a, &Operands::column),
          MAP("mul-number", "map", mul(x.a, 2, to...), a),
          MAP("maximum", "map", maximum(x.a, x.b, to...), a, b),
          MAP("eq", "map", eq(x.a, x.b, to...), a, b),
          MAP("where", "map", where(x.flags, x.a, x.b, to...), a, b, &Operands::flags),
          MAP("relu", "map", relu(x.a, to...), a),
          MAP("cube", "map", pow(x.a, 3, to...), a),
          MAP("cast", "map", cast<double>(x.a, to...), a),
          MAP("div", "", div(x.a, x.b, to...), a, b),
          MAP("abs", "", abs(x.a, to...), a),
          MAP("sqrt", "", sqrt(x.a, to...), a),
          MAP("exp", "", exp(x.a, to...), a),
          MAP("log", "", log(x.a, to...), a),
          MAP("tanh", "", tanh(x.a, to...), a),
          MAP("gelu", "", gelu(x.a, to...), a),
          MAP("pow", "", pow(x.a, x.b, to...), a, b),
          MAP("tril", "", tril(x.a, to...), a),
          MAP("dropout", "", dropout(x.a, 0.1, 1, 2, to...), a),
          MAP("layer_norm", "", layer_norm(x.a, x.row, x.row, 1e-5, to...), a),
          MAP("sum-all", "fold", sum(x.a, to...), a),
          MAP("max-all", "fold", max(x.a, to...), a),
          MAP("dot", "fold", dot(x.a, x.b, to...), a, b),
          ALONG(sum, "fold"),
          ALONG(mean, "fold"),
          ALONG(max, "fold"),
          ALONG(prod, ""),
          ALONG(argmax, ""),
          ALONG(norm, ""),
          ON_DIM("var", "", var(x.a, dim, false, 0, to...)),
          ALONG(cumsum, ""),
          ON_DIM("roll", "", roll(x.a, 1, dim, to...)),
          ON_DIM("topk", "", clone(topk(x.a, 1, dim).values, to...)),
          ALONG(softmax, ""),
          ALONG(log_softmax, "softmax")};
#undef MAP
#undef ON_DIM
#undef ALONG
}

AnyShardedView dense(const Mesh& mesh, const std::vector<Index>& shape, ElementType type,
                     bool left = false) {
  const auto dims = int(shape.size());
  return {"x", mesh, shape,
          "R", type, {Space::host, left ? Order::left(dims) : Order::right(dims)}};
}

Operands make_operands(const Mesh& mesh, const Layout& layout, ElementType type) {
  std::vector<Index> shape{(8 << 20) / type.bytes};
  for (const Index extent : layout.extents) shape[0] /= shape.emplace_back(extent);
  const auto filled = [&](const std::vector<Index>& extents, ElementType own, int seed,
                          bool is_sliced) {
    const AnyShardedView numbers = dense(mesh, extents, element_type_of<double>);
    const AnyShardedView whole = dense(mesh, extents, own, layout.left);
    // Close to 1, so that long products stay normal numbers; or else 1 and 2, or true and false.
    const bool is_whole = own.kind < ElementKind::float16;
    fill_uniform(numbers, seed, is_whole ? 1 : 0.9999, is_whole ? 3 : 1.0001);
    own == element_type_of<bool> ? gt(numbers, 2, into(whole)) : cast(numbers, own, into(whole));
    return is_sliced ? slice(whole, 1, 0, layout.stop, layout.step) : whole;
  };
  Operands x{filled(shape, type, 1, true),
             filled(shape, type, 2, true),
             {},
             {},
             filled(shape, element_type_of<bool>, 3, true)};
  shape = x.a.sharding().global_shape();
  x.row = filled({shape.back()}, type, 4, false);
  shape.back() = 1;
  x.column = filled(shape, type, 5, false);
  return x;
}

double bytes_of(View view) {
  double bytes = view.element_type().bytes;
  for (const Index extent : view.sharding().global_shape()) bytes *= double(extent);
  return bytes;
}

struct Case {
  std::string name;
  std::string for_numpy;
  double seconds, bytes;
  const Layout* layout;
  ElementType type;
  double per_byte() const { return seconds / bytes; }
};

/// Whether a result is what the same call gives on dense row-major copies.
bool agrees(View result, View expected) {
  if (result.element_type().bytes > 2 || result.element_type() == element_type_of<bool>)
    return allclose(result, expected, 1e-3, 1e-6);
  const AnyShardedView got = cast<float>(result), wanted = cast<float>(expected);
  return allclose(got, wanted, 2e-2, 1e-6);
}

using Families = std::map<std::string, std::vector<Case>>;

/// Times each case for a few turns, or else only the one named, until the caches have settled.
void time_layout(const Mesh& mesh, const Layout& layout, ElementType type, Families& families,
                 const std::string& only = {}) {
  const Operands x = make_operands(mesh, layout, type);
  const auto copy = [&](View from) {
    const AnyShardedView to = dense(mesh, from.sharding().global_shape(), from.element_type());
    return redistribute(from, to), to;
  };
  const Operands plain{copy(x.a), copy(x.b), copy(x.row), copy(x.column), copy(x.flags)};
  for (const Operation& operation : operations()) {
    for (int dim = 0; dim < (operation.has_dim ? x.a.dims() : 1); ++dim) {
      const std::string name = operation.name +
                               (operation.has_dim ? "(" + std::to_string(dim) + ") " : " ") +
                               to_string(type) + " " + layout.name;
      if (!only.empty() && name != only) continue;
      AnyShardedView expected;
      try {
        expected = operation.run(plain, dim, nullptr);
      } catch (const ShardingError&) {
        break;  // It does not take the type.
      }
      const auto output = into(dense(mesh, expected.sharding().global_shape(),
                                     expected.element_type(), layout.result_left));
      Case timed{name, {}, HUGE_VAL, bytes_of(expected), &layout, type};
      for (const auto operand : operation.reads) timed.bytes += bytes_of(x.*operand);
      const double end = MPI_Wtime() + (only.empty() ? 0 : settling_seconds);
      for (int turn = 0; turn < (timed.seconds < 5e-3 ? 4 : 2) || MPI_Wtime() < end; ++turn) {
        const double start = MPI_Wtime();
        operation.run(x, dim, &output);
        timed.seconds = std::min(timed.seconds, MPI_Wtime() - start);
      }
      if (!agrees(output.output, expected))
        throw std::runtime_error(timed.name + " gave a wrong result");
      std::ostringstream words;
      words << ' ' << operation.name << ',' << dim << ',' << to_string(type) << ',' << layout.left
            << ',' << layout.result_left << ',' << layout.stop << ',' << layout.step << ','
            << x.a.extent(0);
      for (const Index extent : layout.extents) words << ',' << extent;
      timed.for_numpy = words.str();
      // Where arithmetic takes the time, a byte of each type needs another amount of it.
      const bool is_cheap = operation.family == "map" || operation.family == "fold";
      families[operation.family + (is_cheap ? "" : "-" + to_string(type))].push_back(timed);
    }
  }
}

std::vector<Timing> time_numpy(std::span<const Case> cases, double seconds) {
  std::string arguments = " " + std::to_string(seconds);
  for (const Case& x : cases) arguments += x.for_numpy;
  std::vector<Timing> timings;
  if (!cases.empty()) timings = time_python("python_sweep.py", arguments, true);
  timings.resize(cases.size());
  return timings;
}

void judge_family(const Mesh& mesh, const std::string& name, std::vector<Case> cases) {
  const Case best = std::ranges::min(cases, {}, &Case::per_byte);
  const auto all = cases.size();
  const auto judge_against_best = [&](const Case& x) {
    judge(name, {x.name, x.seconds}, {best.name, best.per_byte() * x.bytes}, within(steepest));
  };
  Case worst_met = best;
  int level = 0;
  std::vector<Timing> numpy;
  // What fails a quick look gets a longer one, and so does NumPy.
  for (const double seconds : {0.0, settling_seconds}) {
    std::erase_if(cases, [&](Case& x) {
      if (Families again; seconds > 0) {
        time_layout(mesh, *x.layout, x.type, again, x.name);
        x.seconds = again.at(name)[0].seconds;
      }
      if (x.per_byte() > steepest * best.per_byte()) return false;
      if (x.per_byte() > worst_met.per_byte()) worst_met = x;
      return true;
    });
    numpy = time_numpy(cases, seconds);
    for (auto at = std::ssize(cases) - 1; at >= 0; --at) {
      if (cases[at].seconds > 1.1 * numpy[at].seconds) continue;
      ++level;
      cases.erase(cases.begin() + at);
      numpy.erase(numpy.begin() + at);
    }
  }
  judge_against_best(worst_met);
  for (std::size_t at = 0; at < cases.size(); ++at) {
    judge_against_best(cases[at]);
    if (numpy[at].seconds > 0)
      judge(name, {cases[at].name, cases[at].seconds}, numpy[at], {Target::Kind::none});
  }
  if (level > 0) {
    print_note(std::to_string(level) + " of " + std::to_string(all) +
               " cases are over the limit, but level with NumPy or faster");
  }
}

void run_sweep(const std::string& /*row*/, const Mesh& mesh) {
  Families families;
  for (const ElementType type :
       {element_type_of<float>, element_type_of<double>, element_type_of<float16>,
        element_type_of<bfloat16>, element_type_of<std::int32_t>, element_type_of<std::int64_t>,
        element_type_of<std::complex<float>>, element_type_of<std::complex<double>>}) {
    for (const Layout& layout : layouts) time_layout(mesh, layout, type, families);
  }
  for (const auto& [name, cases] : families) judge_family(mesh, name, cases);
}

}  // namespace
}  // namespace sweep

std::vector<Row> sweep_rows() { return {one_rank_row("sweep", sweep::run_sweep)}; }

}  // namespace bench
