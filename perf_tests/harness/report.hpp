// The table that rank 0 prints, and its CTestMeasurement lines.
#pragma once

#include <string>

#include "harness/race.hpp"

namespace bench {

struct Target {
  enum class Kind { none, faster, within };
  Kind kind = Kind::none;
  double factor = 1;
};

/// `factor` times as fast as the peer.
constexpr Target faster(double factor) { return {Target::Kind::faster, factor}; }
/// At most `factor` times the peer's time.
constexpr Target within(double factor) { return {Target::Kind::within, factor}; }

void print_heading();

/// One line of the table. Given a `floor`, a time within 1.1x of it also meets the target.
void judge(const std::string& row, const Timing& ours, const Timing& peer, Target target,
           const Timing& floor = {});
void judge_peak_memory(const std::string& row, double mebibytes, double allowed_mebibytes);

/// Lists the times of all contenders but Ostraka's, whose names start with "ostraka".
void print_peers(const std::string& row, const Race& race);
void print_note(const std::string& text);
void print_summary();

}  // namespace bench
