#include "progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "output.hpp"

namespace ostraka::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char* erase_line = "\r\x1b[K";

/// A launcher hands its ranks a pipe, so then what counts is the launcher's own standard error.
bool writes_to_terminal() {
  if (isatty(STDERR_FILENO) != 0) return true;
  if (std::getenv("OMPI_COMM_WORLD_RANK") == nullptr) return false;
  std::error_code error;
  const std::string link = "/proc/" + std::to_string(getppid()) + "/fd/2";
  const std::string device = std::filesystem::read_symlink(link, error);
  return device.starts_with("/dev/pts/") || device.starts_with("/dev/tty");
}

}  // namespace

Progress::Progress(bool wanted)
    : enabled_(wanted && writes_to_terminal()), next_(Clock::now() + 300ms) {}

Progress::~Progress() {
  if (drawn_) std::cerr << erase_line;
}

void Progress::show(const std::string& activity) {
  if (!enabled_ || Clock::now() < next_) return;
  std::string line = printable(shortened(activity + " " + subject_, 78));
  std::replace(line.begin(), line.end(), '\n', '?');
  std::cerr << erase_line + line;
  drawn_ = true;
  next_ = Clock::now() + 100ms;
}

}  // namespace ostraka::cli
