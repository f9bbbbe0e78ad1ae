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
  /// Says afterwards whether the step's files are as they may be, if this rank did or did not
  /// finish it. Local.
  std::function<bool(bool finished)> left_files_whole = [](bool) { return true; };
  /// The JSON library and the standard one's folder listing end the program if an allocation fails.
  bool may_run_out_of_memory = true;
};

/// Makes a step of any kind, with its files in `folder`. Collective. Steps with different numbers
/// have different fingerprints, and `extra_rows` gives the same step another shape.
ProgramStep random_step(RandomShardings& random, const Mesh& mesh, const std::string& folder,
                        int number, int extra_rows);

/// One that saves a checkpoint over another.
ProgramStep checkpoint_step(const Mesh& mesh, const std::string& folder);

}  // namespace ostraka::test
