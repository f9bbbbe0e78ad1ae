#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <ostraka/comm/log.hpp>
#include <ostraka/comm/settings.hpp>
#include <ostraka/sharding/error.hpp>
#include <string>
#include <thread>

namespace ostraka::detail {

/// Waits for another save, which shows only in the files. `done` is given the seconds so far, and
/// is asked ever more rarely. It warns and times out as a wait for a rank does.
inline void poll_files(const Settings& settings, const std::string& path,
                       const std::function<bool(double)>& done) {
  using Seconds = std::chrono::duration<double>;
  const auto start = std::chrono::steady_clock::now();
  double next_warning = settings.warn_seconds;
  for (double waited = 0; !done(waited);) {
    const std::string report = "this rank has waited " + std::to_string(std::int64_t(waited)) +
                               " s for another save to '" + path + "' to end";
    if (settings.timeout_seconds > 0 && waited >= settings.timeout_seconds) {
      throw IoError(report + " (timed out: OSTRAKA_TIMEOUT)");
    }
    if (next_warning > 0 && waited >= next_warning) {
      log(LogLevel::warning, report);
      next_warning = 2 * waited;
    }
    std::this_thread::sleep_for(Seconds(std::clamp(waited / 4, 0.001, 1.0)));
    waited = Seconds(std::chrono::steady_clock::now() - start).count();
  }
}

}  // namespace ostraka::detail
