#include "harness/report.hpp"

#include <cstdio>
#include <cstdlib>
#include <iomanip>
#include <sstream>

namespace bench {
namespace {

int targets_met = 0;
int targets_missed = 0;

std::string digits(double value, int significant) {
  std::ostringstream text;
  text << std::setprecision(significant) << value;
  return text.str();
}

std::string milliseconds(const Timing& timing) {
  return timing.name.empty() ? "" : digits(1e3 * timing.seconds, 4);
}

void print_line(const std::vector<std::string>& cells) {
  constexpr int widths[] = {-14, -20, 10, -20, 10, -15, -14, -6};
  if (world_rank() != 0) return;
  for (std::size_t i = 0; i < cells.size(); ++i) std::printf("%*s ", widths[i], cells[i].c_str());
  std::printf("\n");
  std::fflush(stdout);
}

void measure(const std::string& row, const std::string& name, double value) {
  const bool under_ctest = std::getenv("CTEST_INTERACTIVE_DEBUG_MODE") != nullptr ||
                           std::getenv("DASHBOARD_TEST_FROM_CTEST") != nullptr ||
                           std::getenv("DART_TEST_FROM_DART") != nullptr;
  if (!under_ctest || world_rank() != 0) return;
  std::printf("<CTestMeasurement type=\"numeric/double\" name=\"%s %s\">%g</CTestMeasurement>\n",
              row.c_str(), name.c_str(), value);
}

std::string count_verdict(bool met) {
  ++(met ? targets_met : targets_missed);
  return met ? "met" : "MISSED";
}

}  // namespace

void print_heading() {
  print_line({"row", "contender", "ms", "against", "ms", "ratio", "target", "verdict"});
}

void judge(const std::string& row, const Timing& ours, const Timing& peer, Target target,
           const Timing& floor) {
  measure(row, ours.name + " seconds", ours.seconds);
  if (peer.name.empty()) {
    return print_line({row, ours.name, milliseconds(ours), "(peer not found)"});
  }
  const bool as_time = target.kind == Target::Kind::within;
  const double ratio = as_time ? ours.seconds / peer.seconds : peer.seconds / ours.seconds;
  const std::string unit = as_time ? "x time" : "x speed";
  measure(row, ours.name + (as_time ? " time over " : " speed over ") + peer.name, ratio);

  std::string goal, verdict;
  if (target.kind != Target::Kind::none) {
    const bool met = as_time ? ratio <= target.factor : ratio >= target.factor;
    const bool at_floor = !floor.name.empty() && ours.seconds <= 1.1 * floor.seconds;
    goal = (as_time ? "<= " : ">= ") + digits(target.factor, 3);
    verdict = count_verdict(met || at_floor) + (at_floor && !met ? " (floor)" : "");
  }
  print_line({row, ours.name, milliseconds(ours), peer.name, milliseconds(peer),
              digits(ratio, ratio < 999 ? 3 : 5) + unit, goal, verdict});
}

void judge_peak_memory(const std::string& row, double mebibytes, double allowed_mebibytes) {
  measure(row, "peak MiB", mebibytes);
  print_line({row, "peak memory, MiB", digits(mebibytes, 5), "", "", "",
              "<= " + digits(allowed_mebibytes, 5), count_verdict(mebibytes <= allowed_mebibytes)});
}

void print_peers(const std::string& row, const Race& race) {
  std::string list;
  for (const Timing& timing : race.timings()) {
    if (timing.name.starts_with("ostraka")) continue;
    measure(row, timing.name + " seconds", timing.seconds);
    list += (list.empty() ? "peers: " : ", ") + timing.name + " " + milliseconds(timing);
  }
  print_note(list);
}

void print_note(const std::string& text) { print_line({"", text}); }

void print_summary() {
  if (world_rank() == 0) std::printf("%d targets met, %d missed\n", targets_met, targets_missed);
}

}  // namespace bench
