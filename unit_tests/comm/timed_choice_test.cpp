#include "timed_choice.hpp"

#include <support/test.hpp>

using ostraka::detail::TimedChoice;

namespace {

/// Runs jobs that take the given times, but for one that is held up, and counts the second way's.
int count_second_way(TimedChoice& choice, int jobs, double first, double second, int held_up = -1) {
  int count = 0;
  for (int job = 0; job < jobs; ++job) {
    count += choice.second_way() ? 1 : 0;
    choice.record(job == held_up ? 100 : (choice.second_way() ? second : first));
  }
  return count;
}

}  // namespace

TEST_CASE("a choice finds the faster way despite an outlier, and follows a change") {
  TimedChoice choice({.samples = 3, .rests = {92, 42}, .margin = 0.9});
  CHECK(count_second_way(choice, 100, 1, 1.2, GENERATE(0, 1, 2, 3)) == 4);
  CHECK(count_second_way(choice, 50, 1.2, 1, 6) == 46);
  CHECK(count_second_way(choice, 100, 1, 0.95) == 4);
}

TEST_CASE("a clear winner is challenged less often, unless it slows down") {
  TimedChoice choice({.samples = 3, .rests = {50, 50}, .margin = 1});
  CHECK(count_second_way(choice, 400, 1, 3) == 4);
  CHECK(count_second_way(choice, 16, 1, 3) == 4);
  // Four slow jobs end the rest, and four more are the first way's turn.
  CHECK(count_second_way(choice, 100, 9, 3) == 92);
}
