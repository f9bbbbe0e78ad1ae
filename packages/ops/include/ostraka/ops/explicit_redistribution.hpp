/// @file
/// Opening and closing a scope is local. It is the operations within it that throw.
#pragma once

namespace ostraka {

/// What an `ExplicitRedistribution` does about a move.
enum class Mode {
  raise,  ///< Throws `ImplicitRedistribution` on every rank, before anything is sent or written.
  warn    ///< Logs a warning and makes the move.
};

/// While one lives, operations on this thread may not move data by themselves; calls to
/// `redistribute` still may. Scopes nest, and the innermost wins.
class ExplicitRedistribution {
 public:
  /// What a scope forbids, and how.
  struct Options {
    bool enable = true;       ///< False lifts an outer scope.
    bool strict = false;      ///< Whether a change of sharding counts even if it sends nothing.
    Mode mode = Mode::raise;  ///< What a forbidden move leads to.
  };

  ExplicitRedistribution() : ExplicitRedistribution(Options{}) {}
  explicit ExplicitRedistribution(const Options& options);
  ExplicitRedistribution(const ExplicitRedistribution&) = delete;
  ExplicitRedistribution& operator=(const ExplicitRedistribution&) = delete;
  ~ExplicitRedistribution();

 private:
  Options outer_;
};

}  // namespace ostraka
