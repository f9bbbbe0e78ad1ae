#pragma once

#include <chrono>
#include <string>

namespace ostraka::cli {

/// One line on standard error that is rewritten while a long job runs, and erased at its end.
class Progress {
 public:
  /// It stays silent unless `wanted`, and standard error is a terminal.
  explicit Progress(bool wanted);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void set_subject(std::string subject) { subject_ = std::move(subject); }
  void show(const std::string& activity);

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  bool drawn_ = false;
  std::string subject_;
  Clock::time_point next_;
};

}  // namespace ostraka::cli
