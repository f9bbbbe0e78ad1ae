#include <cstdio>
#include <cstdlib>

#include "peers/peers.hpp"

namespace bench {

Timing time_dtensor_planner(const std::string& row) {
  setenv("PEER_PYTHON", PEER_PYTHON, 0);
  if (*std::getenv("PEER_PYTHON") == '\0') return {};
  // The shell reads both paths from the environment, so they need no quoting.
  setenv("PEER_SCRIPT", PEER_FOLDER "/dtensor_planner.py", 1);
  FILE* output = popen((R"("$PEER_PYTHON" "$PEER_SCRIPT" )" + row).c_str(), "r");
  if (output == nullptr) return {};
  Timing timing{"dtensor-min-cost"};
  const bool has_time = std::fscanf(output, "%lf", &timing.seconds) == 1;
  return pclose(output) == 0 && has_time ? timing : Timing{};
}

}  // namespace bench
