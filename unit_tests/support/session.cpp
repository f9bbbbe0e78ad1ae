#include "support/session.hpp"

#if OSTRAKA_CATCH_MAJOR >= 3
#include <catch2/catch_all.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <sstream>
#include <vector>

namespace ostraka::test {
namespace {

SessionOptions session_options;
int cases_started = 0;

#if OSTRAKA_CATCH_MAJOR >= 3
using ListenerBase = Catch::EventListenerBase;
using Handled = void;
#else
using ListenerBase = Catch::TestEventListenerBase;
using Handled = bool;
#endif

class FailureListener : public ListenerBase {
 public:
  using ListenerBase::ListenerBase;

  void testCaseStarting(const Catch::TestCaseInfo& info) override {
    test_name_ = info.name;
    ++cases_started;
  }

  Handled assertionEnded(const Catch::AssertionStats& stats) override {
    const auto& result = stats.assertionResult;
    if (!result.isOk() && session_options.on_failure != nullptr) {
      std::ostringstream text;
      text << result.getSourceInfo() << ": in \"" << test_name_ << "\"\n";
      if (result.hasExpression()) text << "  " << result.getExpressionInMacro() << '\n';
      if (result.hasExpandedExpression()) text << "  is " << result.getExpandedExpression() << '\n';
      for (const auto& info : stats.infoMessages) text << "  " << info.message << '\n';
      session_options.on_failure(text.str().c_str());
    }
    return static_cast<Handled>(true);
  }

 private:
  std::string test_name_;
};

}  // namespace

CATCH_REGISTER_LISTENER(FailureListener)

int run_session(int argc, char** argv, SessionOptions options) {
  session_options = options;
  std::vector<const char*> arguments(argv, argv + argc);
  arguments.insert(arguments.end(), {"--order", "decl", "--rng-seed", "1"});
  if (!options.report) arguments.insert(arguments.end(), {"--out", "/dev/null"});
  const int status = Catch::Session().run(static_cast<int>(arguments.size()), arguments.data());
  // Catch2 2 returns the number of failures, and 77 would read as "skipped".
  return status != 0 || cases_started == 0 ? 1 : 0;
}

}  // namespace ostraka::test
