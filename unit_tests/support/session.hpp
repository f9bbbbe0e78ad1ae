#pragma once

namespace ostraka::test {

struct SessionOptions {
  /// Whether Catch2's report is printed.
  bool report = true;
  /// If set, it is given the text of the first failure, before the test's stack unwinds.
  void (*on_failure)(const char* text) = nullptr;
};

/// Runs the test cases in declaration order with a fixed seed, and returns the exit status.
/// Running no test case at all is a failure.
int run_session(int argc, char** argv, SessionOptions options = {});

}  // namespace ostraka::test
