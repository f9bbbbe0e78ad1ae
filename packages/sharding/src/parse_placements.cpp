#include "parse_placements.hpp"

#include <algorithm>
#include <initializer_list>

#include "scanner.hpp"

namespace ostraka::detail {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Names names) {
  return std::find(names.begin(), names.end(), word) != names.end();
}

/// The next word in lower case, without what Python prints before it: "dist._Shard" is "shard".
std::string keyword(Scanner& in) {
  std::string word = lower_case(in.word());
  word.erase(0, word.rfind('.') + 1);
  word.erase(0, word.find_first_not_of('_'));
  return word;
}

/// Takes "name=", if there is one. It must be one of the names; the first is the usual one.
void skip_key(Scanner& in, Names names) {
  const std::size_t place = in.mark();
  const std::string key = lower_case(in.key());
  if (!key.empty() && !is_one_of(key, names)) {
    in.fail_at(place, "expected '" + std::string(*names.begin()) + "' here");
  }
}

std::int64_t argument(Scanner& in, Names names) {
  skip_key(in, names);
  return in.number();
}

bool more_arguments(Scanner& in) { return in.accept(",") && !in.at_close(); }

std::int64_t first_argument(Scanner& in, const std::string& form) {
  if (!in.accept("(") || in.at_close()) in.fail("expected a dim in brackets, as in " + form);
  return argument(in, {"dim"});
}

std::int64_t second_argument(Scanner& in, Names names, const std::string& form) {
  if (!more_arguments(in)) {
    in.fail("expected a " + std::string(*names.begin()) + " after the dim, as in " + form);
  }
  return argument(in, names);
}

Placement closed(Scanner& in, Placement placement) {
  in.accept(",");
  in.expect(')');
  return placement;
}

Placement read_shard(Scanner& in) {
  const std::int64_t dim = first_argument(in, "S(0)");
  if (!more_arguments(in)) return closed(in, Shard(dim));
  const std::size_t place = in.mark();
  const std::string option = keyword(in);
  if (option == "balanced") return closed(in, Shard(dim, Balanced{}));
  if (option != "sizes") {
    in.fail_at(place, "expected 'balanced' or 'sizes=[...]'; a strided cut is written SS(d,f)");
  }
  in.expect('=');
  const std::string closers = in.open_brackets();
  if (closers.empty()) in.fail("expected a list, as in sizes=[3,0,5]");
  std::vector<std::int64_t> sizes;
  for (bool more = !in.at_close(); more; more = more_arguments(in)) sizes.push_back(in.number());
  in.close_brackets(closers);
  return closed(in, Shard(dim, sizes));
}

Placement read_strided(Scanner& in) {
  const std::int64_t dim = first_argument(in, "SS(0,2)");
  const std::int64_t factor = second_argument(in, {"factor", "sf", "split_factor"}, "SS(0,2)");
  return closed(in, StridedShard(dim, factor));
}

Placement read_cyclic(Scanner& in) {
  const std::int64_t dim = first_argument(in, "BC(0,32)");
  const std::int64_t block = second_argument(in, {"block", "block_size"}, "BC(0,32)");
  const std::int64_t first = more_arguments(in) ? argument(in, {"first"}) : 0;
  return closed(in, BlockCyclic(dim, block, first));
}

Placement read_partial(Scanner& in) {
  if (!in.accept("(") || in.accept(")")) return Partial();
  skip_key(in, {"op", "reduce_op"});
  const std::size_t place = in.mark();
  std::string name = keyword(in);
  if (name == "mean") name = "avg";
  if (name == "product") name = "prod";
  for (const ReduceOp op :
       {ReduceOp::sum, ReduceOp::avg, ReduceOp::max, ReduceOp::min, ReduceOp::prod}) {
    if (name == to_string(op)) return closed(in, Partial(op));
  }
  in.fail_at(place, "expected sum, avg, max, min or prod");
}

Placement read_placement(Scanner& in) {
  const std::size_t place = in.mark();
  const bool underscored = in.peek() == '_';
  const std::string name = keyword(in);
  // PyTorch's short form of a strided cut is _S(d, f).
  if (is_one_of(name, {"ss", "stridedshard"}) || (underscored && name == "s")) {
    return read_strided(in);
  }
  if (is_one_of(name, {"s", "shard"})) return read_shard(in);
  if (is_one_of(name, {"bc", "blockcyclic"})) return read_cyclic(in);
  if (is_one_of(name, {"p", "partial"})) return read_partial(in);
  if (!is_one_of(name, {"r", "replicate"})) {
    in.fail_at(place, "expected a placement: R, S(d), SS(d,f), BC(d,b) or P(op)");
  }
  if (in.accept("(") && !in.accept(")")) in.fail("R takes no arguments");
  return Replicate();
}

/// Takes a leading "placements=", as PyTorch prints it, unless it is an axis of that name.
void skip_label(Scanner& in) {
  const std::size_t start = in.mark();
  if (lower_case(in.key()) != "placements" || (in.peek() != '(' && in.peek() != '[')) {
    in.rewind(start);
  }
}

}  // namespace

std::vector<NamedPlacement> parse_placements(std::string_view notation) {
  Scanner in(notation, "placements", R"x("S(0),R" or "tp:S(1)")x");
  skip_label(in);
  const std::string closers = in.open_brackets();
  std::vector<NamedPlacement> placements;
  for (bool more = !in.at_close(); more; more = more_arguments(in)) {
    const std::size_t place = in.mark();
    std::string axis = in.key();
    if (!placements.empty() && axis.empty() != placements.front().axis.empty()) {
      in.fail_at(place, "name the axis of every placement, or of none");
    }
    placements.emplace_back(std::move(axis), read_placement(in));
  }
  if (!in.at_close()) in.fail("expected ',' between placements");
  in.close_brackets(closers);
  in.finish();
  return placements;
}

}  // namespace ostraka::detail
