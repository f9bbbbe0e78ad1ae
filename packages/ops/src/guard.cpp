#include "ops/guard.hpp"

#include <ostraka/comm/log.hpp>
#include <ostraka/ops/explicit_redistribution.hpp>
#include <utility>

#include "ops/sharding_change.hpp"
#include "scaling.hpp"
#include "view/describe.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka {
namespace {

using detail::ImplicitMove;

thread_local ExplicitRedistribution::Options innermost{.enable = false};

std::string move_and_fix(const ImplicitMove& move, const detail::Call& call) {
  const std::string to = to_string(move.to.placements());
  const std::string change = ", " + to_string(move.from.global_shape()) + ", from " +
                             to_string(move.from.placements()) + " to " + to + ": ";
  const auto fix = [&](const std::string& name) {
    return "redistribute(" + name + ", \"" + to + "\")";
  };
  if (move.of == ImplicitMove::Of::result) {
    const char* first = call.into != nullptr ? "leave out into(...)" : "take it as it is computed";
    return "its result" + change + first + ", and call " + fix("result") + " afterwards";
  }
  if (move.of == ImplicitMove::Of::intermediate) {
    return "an intermediate" + change + "compute it alone, and call " + fix("intermediate");
  }
  if (move.of == ImplicitMove::Of::statistics) {
    return "row statistics" + change + "redistribute the operand so that its rows are not cut";
  }
  const std::string& label = call.input(move.input).label;
  return (move.of == ImplicitMove::Of::rows ? "rows of operand " : "operand ") +
         std::to_string(move.input) + ", " + detail::in_quotes(label) + change + "call " +
         fix(label.empty() ? "operand" : label) + " first";
}

}  // namespace

ExplicitRedistribution::ExplicitRedistribution(const Options& options)
    : outer_(std::exchange(innermost, options)) {}

ExplicitRedistribution::~ExplicitRedistribution() { innermost = outer_; }

void detail::enforce_guard(const Operation& operation, const Kernel& kernel, const Call& call) {
  if (!innermost.enable) return;
  std::vector<ImplicitMove> moves(kernel.implicit_moves().begin(), kernel.implicit_moves().end());
  if (call.into != nullptr && spoils_terms(*call.into)) {
    const Sharding& terms = call.into->output.sharding();
    moves.push_back({ImplicitMove::Of::result, 0, terms, without_partials(terms)});
  }
  enforce_guard(operation.name(), moves, call);
}

void detail::enforce_guard(const std::string& operation, std::span<const ImplicitMove> moves,
                           const Call& call) {
  if (!innermost.enable) return;
  std::string message;
  for (const ImplicitMove& move : moves) {
    if (move.of == ImplicitMove::Of::control) continue;
    if (!innermost.strict && !(move.may_send && sends_elements(move.from, move.to))) continue;
    message += message.empty() ? operation + " would move " : "; and ";
    message += move_and_fix(move, call);
  }
  if (message.empty()) return;
  if (innermost.mode == Mode::raise) throw ImplicitRedistribution(message);
  log(LogLevel::warning, message);
}

bool detail::is_guarded() { return innermost.enable; }

std::string detail::describe_guard() {
  if (!innermost.enable || innermost.mode == Mode::warn) return {};
  return innermost.strict ? ", with strictly explicit moves" : ", with explicit moves";
}

}  // namespace ostraka
