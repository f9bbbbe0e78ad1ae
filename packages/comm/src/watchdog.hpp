#pragma once

#include <functional>
#include <ostraka/comm/settings.hpp>

#include "probes.hpp"

namespace ostraka::detail {

class Context;

/// Keeps a wait from hogging its core, and from lasting without a word.
class Watchdog {
 public:
  void note_progress() { polls_ = 0; }

  /// Notes a poll that found nothing. True once spinning is over and `inspect` is due.
  bool note_idle() { return ++polls_ >= spins; }

  /// Answers and sends probes, and logs a long stall. Throws `CommError`, which does not name the
  /// operation, past the timeout or if the wait can never end. With `blocking`, the rank makes no
  /// other call until the wait is over.
  void inspect(const Settings& settings, Context* context, const Awaited& awaited, bool blocking);

  /// Gives the core to whoever needs it.
  void rest() const;

 private:
  static constexpr std::int64_t spins = 128;

  std::int64_t polls_ = 0;
  double since_ = 0;
  // In seconds since the stall began.
  double stalled_ = 0;
  double next_warning_ = 0;
  double next_probe_ = 0;
  double next_full_drain_ = 0;
  Prober prober_;
};

/// Polls `done`, and advances all open transfers meanwhile. Errors name the operation.
void wait_until(const Settings& settings, const std::function<bool()>& done, const Awaited& awaited,
                Context* context = nullptr);

}  // namespace ostraka::detail
