#pragma once

#include <functional>
#include <ostraka/ostraka.hpp>
#include <support/random_sharding.hpp>

namespace ostraka::test {

/// One collective call, or a few, on tensors of its own.
struct ProgramStep {
  std::string name;
  /// Whether no rank can finish it without every other.
  bool needs_all = false;
  /// Says whether this rank's result is right.
  std::function<bool()> run;
};

/// Makes a step of any kind. Local. Steps with different numbers have different fingerprints, and
/// `extra_rows` gives the same step another shape.
ProgramStep random_step(RandomShardings& random, const Mesh& mesh, int number, int extra_rows);

}  // namespace ostraka::test
