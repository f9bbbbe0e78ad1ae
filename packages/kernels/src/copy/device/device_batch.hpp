#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "batch_kernel.hpp"
#include "copy/tile_nest.hpp"
#include "table_ring.hpp"

namespace ostraka::detail {

/// Collects jobs on device or pinned memory and runs them in one kernel, with the results of the
/// host kernels. Only the constructor allocates, and nothing but it fences all instances.
///
/// It holds Views, so it must be destroyed before Kokkos is finalized. It also holds the instances
/// that it launched on, until their tables are next overwritten.
class DeviceBatch {
 public:
  using Exec = Kokkos::DefaultExecutionSpace;

  /// Small limits let tests reach the code that splits jobs and wraps the tables.
  explicit DeviceBatch(std::size_t table_bytes = 4 << 20,
                       std::int64_t most_bytes = most_bytes_in_record);

  /// Records a job, which must not depend on the batch's others. If the tables are full, what was
  /// recorded so far is launched on `exec` first, so a batch keeps to one instance.
  void add(const Exec& exec, const TileJob& job) { add(exec, job, job.window); }
  /// Starts all recorded jobs, without waiting for them, and empties the batch.
  void launch(const Exec& exec);
  /// Empties the batch without starting them.
  void discard();
  /// Waits for the jobs that were launched on `exec`.
  void wait(const Exec& exec);
  /// Lets go of an instance whose jobs may still be running; `wait` waits for them from now on.
  void leave(const Exec& exec, void (*wait)()) { ring_.forget(exec, wait); }

  bool empty() const { return index_.empty(); }

 private:
  void add(const Exec& exec, const TileJob& job, const Window& part);
  void make_room(const Exec& exec, std::size_t bytes);
  void record(const Exec& exec, const TileNest& nest);

  TableRing ring_;
  BatchKernel kernel_;
  std::int64_t most_bytes_;  ///< Of one record's result.
  std::vector<IndexEntry> index_;
  BatchTables tables_;
};

}  // namespace ostraka::detail
