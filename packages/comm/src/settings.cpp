#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <locale>
#include <map>
#include <ostraka/comm/settings.hpp>
#include <ostraka/sharding/error.hpp>
#include <sstream>
#include <string>

namespace ostraka {
namespace {

constexpr double kibi = 1024;
constexpr std::int64_t smallest_workspace = 4096;
constexpr std::int64_t largest_message = std::int64_t{1} << 30;

template <class Value>
using Words = std::map<std::string, Value>;

Settings& configured() {
  static Settings settings;
  return settings;
}

/// An environment variable, in lower case and without spaces or quotes. Empty counts as unset.
class Variable {
 public:
  explicit Variable(const char* name) : name_(name) {
    const char* value = std::getenv(name);
    typed_ = value == nullptr ? "" : value;
    for (const unsigned char c : typed_) {
      if (std::isspace(c) == 0 && c != '"' && c != '\'')
        text_ += static_cast<char>(std::tolower(c));
    }
  }

  template <class Value, class Field>
  void read_word(Field& field, Words<Value> words, Value off, Value on,
                 const char* expected) const {
    if (text_.empty()) return;
    for (const char* word : {"0", "off", "no", "false"}) words.emplace(word, off);
    for (const char* word : {"1", "on", "yes", "true"}) words.emplace(word, on);
    if (!words.contains(text_)) refuse(expected);
    field = words.at(text_);
  }

  template <class Field>
  void read_number(Field& field, const Words<double>& units, const char* expected) const {
    if (text_.empty()) return;
    const std::size_t unit_start = text_.find_last_of("0123456789.") + 1;
    std::istringstream digits(text_.substr(0, unit_start));
    digits.imbue(std::locale::classic());
    double number = 0;
    digits >> number;
    const auto unit = units.find(text_.substr(unit_start));
    if (digits.fail() || !digits.eof() || unit == units.end()) refuse(expected);
    number *= unit->second;
    if (number < 0 || number >= static_cast<double>(std::numeric_limits<Field>::max())) {
      refuse(expected);
    }
    field = static_cast<Field>(number);
  }

 private:
  [[noreturn]] void refuse(const char* expected) const {
    throw ParseError(std::string(name_) + " is '" + typed_ + "'; set it to " + expected);
  }

  const char* name_;
  std::string typed_;
  std::string text_;
};

void read_bytes(const char* name, std::int64_t& field) {
  Words<double> units{{"", 1}, {"b", 1}};
  double scale = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    scale *= kibi;
    for (const char* suffix : {"", "b", "ib"}) units[prefix + suffix] = scale;
  }
  Variable(name).read_number(field, units, "a size such as 65536, 512K or 64MiB");
}

void read_seconds(const char* name, double& field) {
  const Words<double> units{{"", 1},  {"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3},
                            {"s", 1}, {"m", 60},    {"min", 60},  {"h", 3600}};
  Variable(name).read_number(field, units, "a time such as 30, 2us or 10min");
}

/// Unlike sizes, rates are decimal unless they say otherwise, as on data sheets.
void read_bandwidth(const char* name, double& field) {
  const Words<double> units{{"", 1},        {"b/s", 1},         {"mb/s", 1e6},     {"gb/s", 1e9},
                            {"tb/s", 1e12}, {"mib/s", 1 << 20}, {"gib/s", 1 << 30}};
  Variable(name).read_number(field, units, "bytes per second, such as 5e9 or 5GB/s");
}

void read_flops(const char* name, double& field) {
  Words<double> units{{"", 1}};
  for (const std::string suffix : {"", "flops", "flop/s"}) {
    units.insert({{"m" + suffix, 1e6}, {"g" + suffix, 1e9}, {"t" + suffix, 1e12}, {suffix, 1}});
  }
  Variable(name).read_number(field, units, "operations a second, such as 2e10 or 20GFLOP/s");
}

void read_cost_model(CostModel& model) {
  read_seconds("OSTRAKA_LATENCY_WITHIN_NODE", model.latency_within_node);
  read_seconds("OSTRAKA_LATENCY_BETWEEN_NODES", model.latency_between_nodes);
  read_bandwidth("OSTRAKA_BANDWIDTH_WITHIN_NODE", model.bandwidth_within_node);
  read_bandwidth("OSTRAKA_BANDWIDTH_BETWEEN_NODES", model.bandwidth_between_nodes);
  read_bandwidth("OSTRAKA_COPY_BANDWIDTH", model.copy_bandwidth);
  read_seconds("OSTRAKA_MESSAGE_OVERHEAD", model.message_overhead);
  read_bandwidth("OSTRAKA_NETWORK_BANDWIDTH", model.network_bandwidth);
  read_flops("OSTRAKA_HOST_FLOPS", model.host_flops);
  read_flops("OSTRAKA_DEVICE_FLOPS", model.device_flops);
}

void require(bool holds, const std::string& rule) {
  if (!holds) throw Error("Ostraka's settings: " + rule);
}

void validate(const Settings& settings) {
  require(settings.workspace_bytes >= smallest_workspace,
          "the workspace (OSTRAKA_WORKSPACE) must be at least 4096 bytes, not " +
              std::to_string(settings.workspace_bytes));
  require(settings.message_bytes >= 0 && settings.message_bytes <= largest_message,
          "the message limit (OSTRAKA_MESSAGE_LIMIT) must be between 0 and 1 GiB");
  require(settings.ring_bytes >= 0, "the ring budget must not be negative");
  require(settings.ranks_per_node >= 0, "the ranks per node must not be negative");
  require(settings.timeout_seconds >= 0 && settings.warn_seconds >= 0,
          "times must not be negative");
  require(settings.probe_seconds > 0, "the time to a probe (OSTRAKA_PROBE_AFTER) must be positive");
  detail::validate(settings.cost_model);
}

}  // namespace

void configure(const Settings& settings) {
  validate(settings);
  configured() = settings;
}

Settings current_settings() {
  Settings settings = configured();
  read_bytes("OSTRAKA_WORKSPACE", settings.workspace_bytes);
  read_bytes("OSTRAKA_MESSAGE_LIMIT", settings.message_bytes);
  read_bytes("OSTRAKA_RING_BUDGET", settings.ring_bytes);
  read_seconds("OSTRAKA_TIMEOUT", settings.timeout_seconds);
  read_seconds("OSTRAKA_WARN_AFTER", settings.warn_seconds);
  read_seconds("OSTRAKA_PROBE_AFTER", settings.probe_seconds);
  read_cost_model(settings.cost_model);
  Variable("OSTRAKA_RANKS_PER_NODE").read_number(settings.ranks_per_node, {{"", 1}}, "a count");
  Variable("OSTRAKA_CHECK").read_word<bool>(settings.check, {}, false, true, "0 or 1");
  Variable("OSTRAKA_MPI_COLLECTIVES")
      .read_word<bool>(settings.mpi_collectives, {}, false, true, "0 or 1");
  Variable("OSTRAKA_GPU_AWARE_MPI")
      .read_word<bool>(settings.gpu_aware_mpi, {}, false, true, "0 or 1");
  Variable("OSTRAKA_SHARED_MEMORY")
      .read_word<SharedMemory>(settings.shared_memory,
                               {{"auto", SharedMemory::automatic},
                                {"cached", SharedMemory::cached},
                                {"streamed", SharedMemory::streamed}},
                               SharedMemory::off, SharedMemory::automatic,
                               "auto, 0, cached or streamed");
  Variable("OSTRAKA_FORCE_DEVICE_PATH")
      .read_word<DevicePath>(settings.force_device_path,
                             {{"source", DevicePath::source}, {"target", DevicePath::target}},
                             DevicePath::none, DevicePath::both, "0, 1, source or target");
  validate(settings);
  return settings;
}

}  // namespace ostraka
