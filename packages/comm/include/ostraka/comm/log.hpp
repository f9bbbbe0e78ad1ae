/// @file
/// Local, and throws no error of Ostraka's.
#pragma once

#include <functional>
#include <string_view>

namespace ostraka {

/// What kind of text a sink is given.
enum class LogLevel {
  output,  ///< Text that the program asked for, as with `print`.
  warning
};

/// Takes each text that Ostraka prints.
using LogSink = std::function<void(LogLevel, std::string_view)>;

/// Replaces the one place where Ostraka prints, and returns the earlier sink. An empty sink is the
/// default: output goes to stdout and warnings to stderr.
LogSink set_log_sink(LogSink sink);

namespace detail {

void log(LogLevel level, std::string_view text);

}  // namespace detail
}  // namespace ostraka
