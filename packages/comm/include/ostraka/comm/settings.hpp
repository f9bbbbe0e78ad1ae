/// @file
/// Both calls are local, and say what they throw.
#pragma once

#include <cstdint>
#include <optional>
#include <ostraka/plan/options.hpp>

namespace ostraka {

/// How host data crosses between two ranks of one node.
enum class SharedMemory {
  automatic,  ///< Whichever of a cached ring, a streamed ring and MPI is measured to be fastest.
  off,        ///< MPI, as between nodes.
  cached,
  streamed
};

/// Which ends of a move take the path of device memory although they are on the host.
enum class DevicePath { none, source, target, both };

/// The environment variable named beside each field overrides it.
struct Settings {
  /// OSTRAKA_WORKSPACE: the extra memory of a rank, in each memory space.
  std::int64_t workspace_bytes = std::int64_t{64} << 20;
  /// OSTRAKA_MESSAGE_LIMIT: the largest single message. Zero picks one for each memory space.
  std::int64_t message_bytes = 0;
  /// OSTRAKA_RING_BUDGET: the shared memory that the outboxes of a node take together.
  std::int64_t ring_bytes = std::int64_t{256} << 20;
  /// OSTRAKA_SHARED_MEMORY: `auto`, `0`, `cached` or `streamed`.
  SharedMemory shared_memory = SharedMemory::automatic;
  /// OSTRAKA_RANKS_PER_NODE: if positive, each machine counts as nodes of this many ranks.
  int ranks_per_node = 0;
  /// OSTRAKA_CHECK: collective calls first compare their arguments across ranks.
  bool check = false;
  /// OSTRAKA_TIMEOUT: a wait in which nothing arrives for this long throws. Zero never does.
  double timeout_seconds = 0;
  /// OSTRAKA_WARN_AFTER: a wait in which nothing arrives for this long is logged.
  double warn_seconds = 300;
  /// OSTRAKA_PROBE_AFTER: a wait in which nothing arrives for this long asks its peers why.
  double probe_seconds = 1;
  /// OSTRAKA_GPU_AWARE_MPI: whether MPI takes device pointers. Unset, MPI is asked.
  std::optional<bool> gpu_aware_mpi{};
  /// OSTRAKA_FORCE_DEVICE_PATH: `0`, `source`, `target` or `1`. For tests without a GPU.
  DevicePath force_device_path = DevicePath::none;
  CostModel cost_model{};  ///< What the planners take the machine to be.
  /// OSTRAKA_MPI_COLLECTIVES: blocking moves that are one of MPI's collectives call it.
  bool mpi_collectives = false;

  friend bool operator==(const Settings&, const Settings&) = default;
};

/// Sets what meshes made from now on ask for. Throws `Error` for a value out of range.
void configure(const Settings& settings);

/// What `configure` set, overridden by the environment. Throws `ParseError` for a bad variable.
Settings current_settings();

}  // namespace ostraka
