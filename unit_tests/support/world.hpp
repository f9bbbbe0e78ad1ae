#pragma once

// The ranks of a test, and the settings that it runs under.

#include <mpi.h>

#include <cstdlib>
#include <ostraka/comm/settings.hpp>
#include <string>

namespace ostraka::test {

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

inline std::int64_t sum_over_world(std::int64_t value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

inline int from_environment(const char* name, int usual) {
  const char* value = std::getenv(name);
  return value == nullptr ? usual : std::stoi(value);
}

/// What property tests start from, and how many rounds they run.
inline int test_seed() {
  return from_environment("OSTRAKA_TEST_SEED", 1) * 1000 + world_size() * 100;
}
inline int test_rounds(int usual) { return from_environment("OSTRAKA_TEST_ROUNDS", usual); }

/// Messages cost no time here and copies much, so automatic plans move the fewest bytes.
inline constexpr CostModel free_messages{.latency_within_node = 0,
                                         .latency_between_nodes = 0,
                                         .copy_bandwidth = 1e6,
                                         .message_overhead = 0};

/// Applies to the meshes that are made while it lives, if no older mesh is alive.
class WithSettings {
 public:
  explicit WithSettings(const Settings& settings) { configure(settings); }
  WithSettings(const WithSettings&) = delete;
  WithSettings& operator=(const WithSettings&) = delete;
  ~WithSettings() { configure({}); }
};

/// The message of the `Expected` that `call` throws, or "nothing was thrown".
template <class Expected, class Call>
std::string thrown(const Call& call) {
  try {
    call();
  } catch (const Expected& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace ostraka::test
