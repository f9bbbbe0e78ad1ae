#include "watchdog.hpp"

#include <algorithm>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/comm/detail/transfer.hpp>
#include <ostraka/comm/log.hpp>
#include <ostraka/sharding/error.hpp>
#include <sstream>
#include <thread>

#include "mpi_support.hpp"

namespace ostraka::detail {
namespace {

std::string report(const Stall& stall, const Context* context, double seconds) {
  std::ostringstream text;
  text.precision(4);
  text << stall.operation << ": ";
  text << (context == nullptr ? "this rank" : name_ranks({context->rank()}));
  text << " has waited " << seconds << " s for ";
  text << (stall.ranks.empty() ? "the other ranks" : name_ranks(stall.ranks));
  text << "; all must make the same calls in the same order, which OSTRAKA_CHECK=1 verifies";
  return text.str();
}

}  // namespace

void Watchdog::inspect(const Settings& settings, Context* context,
                       const std::function<Stall()>& describe) {
  if (polls_ == spins) {
    since_ = Clock::now();
    next_warning_ = settings.warn_seconds;
  }
  stalled_seconds_ = std::chrono::duration<double>(Clock::now() - since_).count();
  if (context != nullptr) {
    if (const auto notice = context->failure_notice()) {
      throw CommError(describe().operation + ": " + *notice);
    }
  }
  if (settings.timeout_seconds > 0 && stalled_seconds_ >= settings.timeout_seconds) {
    throw CommError(report(describe(), context, settings.timeout_seconds) +
                    " (timed out: OSTRAKA_TIMEOUT)");
  }
  if (settings.warn_seconds > 0 && stalled_seconds_ >= next_warning_) {
    log(LogLevel::warning, report(describe(), context, stalled_seconds_));
    next_warning_ = 2 * stalled_seconds_;
  }
}

void Watchdog::rest() const {
  // A sleep costs a wake-up, so only a peer that is clearly busy elsewhere is worth one.
  constexpr double patience_seconds = 0.05;
  if (stalled_seconds_ < patience_seconds) return std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void wait_until(const Settings& settings, const std::function<bool()>& done,
                const std::function<Stall()>& describe, Context* context) {
  Watchdog watchdog;
  while (!done()) {
    if (advance_open_transfers()) {
      watchdog.note_progress();
    } else if (watchdog.note_idle()) {
      watchdog.inspect(settings, context, describe);
      watchdog.rest();
    }
  }
}

}  // namespace ostraka::detail
