#pragma once

#include <chrono>
#include <functional>
#include <ostraka/comm/settings.hpp>
#include <string>
#include <vector>

namespace ostraka::detail {

class Context;

/// What a wait is for, and the communicator ranks that it has not heard from, if they are known.
struct Stall {
  std::string operation;
  std::vector<int> ranks;
};

/// Keeps a wait from hogging its core, and from lasting without a word.
class Watchdog {
 public:
  void note_progress() { polls_ = 0; }

  /// Notes a poll that found nothing. True once spinning is over and `inspect` is due.
  bool note_idle() { return ++polls_ >= spins; }

  /// Logs a long stall, and throws `CommError` past the timeout or if a peer has given up.
  void inspect(const Settings& settings, Context* context, const std::function<Stall()>& describe);

  /// Gives the core to whoever needs it.
  void rest() const;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::int64_t spins = 128;

  std::int64_t polls_ = 0;
  Clock::time_point since_;
  double stalled_seconds_ = 0;
  double next_warning_ = 0;
};

/// Polls `done`, and advances all open transfers meanwhile.
void wait_until(const Settings& settings, const std::function<bool()>& done,
                const std::function<Stall()>& describe, Context* context = nullptr);

}  // namespace ostraka::detail
