#include <iostream>
#include <ostraka/comm/log.hpp>
#include <string>
#include <utility>

namespace ostraka {
namespace {

LogSink& current_sink() {
  static LogSink sink;
  return sink;
}

}  // namespace

LogSink set_log_sink(LogSink sink) { return std::exchange(current_sink(), std::move(sink)); }

void detail::log(LogLevel level, std::string_view text) {
  if (current_sink()) return current_sink()(level, text);
  // One write, so that the lines of different ranks do not mix.
  if (level == LogLevel::output) {
    std::cout << std::string(text) + "\n" << std::flush;
  } else {
    std::cerr << "ostraka: " + std::string(text) + "\n" << std::flush;
  }
}

}  // namespace ostraka
