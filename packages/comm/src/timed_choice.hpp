#pragma once

#include <algorithm>
#include <array>
#include <limits>

namespace ostraka::detail {

/// Finds the faster of two ways to do a recurring job by timing the job itself: a few times the
/// first way, a few times the second, then many times the winner's, and so on again.
///
/// Trying a much slower way is dear, so a clear win earns a longer rest. That ends early if the
/// winner falls well behind the loser's time.
class TimedChoice {
 public:
  struct Rules {
    int samples;  ///< Of each way, after one that only warms up. At most `most_samples`.
    std::array<int, 2> rests;  ///< Jobs until the next trial, after each way has narrowly won.
    double margin;  ///< The second way wins if it takes less than this share of the first's time.
    int delay = 0;  ///< Jobs done the first way before the first trial.
  };
  static constexpr int most_samples = 3;

  explicit constexpr TimedChoice(Rules rules) : rules_(rules), step_(-rules.delay) {}

  bool second_way() const { return step_ < 0 ? second_won_ : step_ > rules_.samples; }
  bool second_won() const { return second_won_; }

  /// Ends a job that was done the way that `second_way` said.
  void record(double seconds) {
    if (step_ < 0) return rest(seconds);
    const int turn = rules_.samples + 1;
    if (step_ % turn > 0) times_[step_ / turn][step_ % turn - 1] = seconds;
    if (++step_ == 2 * turn) judge();
  }

 private:
  using Times = std::array<double, most_samples>;
  static constexpr double narrow_win = 1.25;
  static constexpr double most_rests = 16;

  void judge() {
    const std::array medians{median(times_[0]), median(times_[1])};
    second_won_ = medians[1] < rules_.margin * medians[0];
    const int winner = second_won_ ? 1 : 0;
    loser_seconds_ = medians[1 - winner];
    const double lead = medians[winner] > 0 ? loser_seconds_ / medians[winner] - 1 : 0;
    const double rests = std::clamp(lead / (narrow_win - 1), 1.0, most_rests);
    step_ = -static_cast<int>(rests * rules_.rests[winner]);
    slow_jobs_ = 0;
  }

  void rest(double seconds) {
    slow_jobs_ = seconds > narrow_win * loser_seconds_ ? slow_jobs_ + 1 : 0;
    step_ = slow_jobs_ > rules_.samples ? 0 : step_ + 1;
  }

  double median(Times times) const {
    const auto middle = times.begin() + (rules_.samples - 1) / 2;
    std::nth_element(times.begin(), middle, times.begin() + rules_.samples);
    return *middle;
  }

  Rules rules_;
  int step_;  ///< Negative while resting.
  bool second_won_ = false;
  double loser_seconds_ = std::numeric_limits<double>::infinity();
  int slow_jobs_ = 0;  ///< In a row.
  std::array<Times, 2> times_{};
};

}  // namespace ostraka::detail
