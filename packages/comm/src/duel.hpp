#pragma once

#include <algorithm>
#include <array>

namespace ostraka::detail {

/// Finds the faster of two ways to do a recurring job by timing the job itself: a few times the
/// first way, a few times the second, then many times the winner's, and so on again.
class Duel {
 public:
  struct Rules {
    int samples;  ///< Of each way, after one that only warms up. At most `most_samples`.
    std::array<int, 2> rests;  ///< Jobs until the next duel, after each way has won.
    double margin;  ///< The second way wins if it takes less than this share of the first's time.
  };
  static constexpr int most_samples = 3;

  explicit constexpr Duel(Rules rules) : rules_(rules) {}

  bool second_way() const { return step_ < 0 ? second_won_ : step_ > rules_.samples; }
  bool second_won() const { return second_won_; }

  /// Ends a job that was done the way that `second_way` said.
  void record(double seconds) {
    const int turn = rules_.samples + 1;
    if (step_ >= 0 && step_ % turn > 0) times_[step_ / turn][step_ % turn - 1] = seconds;
    if (++step_ < 2 * turn) return;
    second_won_ = median(times_[1]) < rules_.margin * median(times_[0]);
    step_ = -rules_.rests[second_won_ ? 1 : 0];
  }

 private:
  using Times = std::array<double, most_samples>;

  double median(Times times) const {
    const auto middle = times.begin() + (rules_.samples - 1) / 2;
    std::nth_element(times.begin(), middle, times.begin() + rules_.samples);
    return *middle;
  }

  Rules rules_;
  int step_ = 0;  ///< Negative while resting.
  bool second_won_ = false;
  std::array<Times, 2> times_{};
};

}  // namespace ostraka::detail
