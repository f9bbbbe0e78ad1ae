#include <cmath>
#include <cstdlib>
#include <ostraka/comm/settings.hpp>
#include <ostraka/sharding/error.hpp>

#include "fuzz.hpp"

namespace ostraka::fuzz {
namespace {

/// "NAME=VALUE", for the variable OSTRAKA_NAME.
void read_variable(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw Error("no value");
  struct Variable {
    ~Variable() { unsetenv(name.c_str()); }
    std::string name;
  } const variable{"OSTRAKA_" + text.substr(0, equals)};
  setenv(variable.name.c_str(), text.c_str() + equals + 1, 1);
  const Settings settings = current_settings();
  expect("the settings are in range", [&] {
    return settings.workspace_bytes >= 4096 && settings.message_bytes >= 0 &&
           settings.ring_bytes >= 0 && settings.ranks_per_node >= 0 &&
           std::isfinite(settings.timeout_seconds) && std::isfinite(settings.warn_seconds) &&
           std::isfinite(settings.cost_model.latency_between_nodes) &&
           settings.cost_model.bandwidth_between_nodes > 0;
  });
}

const Register settings_target(
    {"settings",
     {"WORKSPACE=64MiB", "WORKSPACE=\"2.097152e6\"", "MESSAGE_LIMIT=512 K", "RING_BUDGET=1gb",
      "TIMEOUT=1.5min", "WARN_AFTER=300ms", "RANKS_PER_NODE=4", "CHECK=on", "GPU_AWARE_MPI=0",
      "SHARED_MEMORY=streamed", "FORCE_DEVICE_PATH=source", "LATENCY_BETWEEN_NODES=2us",
      "BANDWIDTH_BETWEEN_NODES=5GB/s"},
     read_variable});

}  // namespace
}  // namespace ostraka::fuzz
