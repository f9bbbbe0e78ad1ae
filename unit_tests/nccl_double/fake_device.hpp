// A stand-in for a GPU with NCCL. Each stream is a queue of its own, and nothing on it runs until
// the host polls or waits. What would hang or corrupt on a GPU hangs here, and is noted in
// `misuse`.
#pragma once

#include <mpi.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "fake_group.hpp"

struct FakeStream {
  /// One of these is set.
  struct Work {
    std::function<void()> kernel{};
    std::shared_ptr<nccl_double::Group> group{};
    FakeStream* awaited = nullptr;  ///< Until it has finished `count` items.
    long count = 0;
  };

  long enqueued() const { return finished + static_cast<long>(queue.size()); }

  std::deque<Work> queue;
  long finished = 0;
  long fenced = 0;
  long through_last_group = 0;
  std::map<const FakeStream*, long> follows;  ///< So many items of other streams.
};

namespace nccl_double {

struct Counts {
  int groups = 0;
  int messages = 0;
  int collectives = 0;  ///< Without the sums of seals.
  /// How often the host has blocked in the device behind NCCL, where nothing would time out.
  int blind_waits = 0;
  int fences = 0;
  /// Those that were not ordered after another stream's last group, and so may overlap it.
  int kernels_beside_groups = 0;
};

class Device {
 public:
  static Device& instance();
  /// Collective. Forgets earlier errors and counts.
  void reset();

  MPI_Comm comm() const { return comm_; }
  /// The stream of that handle. Any number will do for one.
  FakeStream& stream(const void* handle) { return streams_[handle]; }

  /// Blocks while the stream has too many pending, as CUDA does.
  void enqueue(FakeStream& stream, FakeStream::Work work);
  /// A query of the host's. Only every few let the streams go on.
  void poll();
  /// Blocks until the stream is idle, or all are. Past `patience_seconds` it drops all work.
  void synchronize(FakeStream* only = nullptr);
  /// Whether the device is running a kernel, and not the host.
  bool is_running() const { return is_running_; }

  /// Sets the asynchronous error. NCCL's kernels are then stuck until they are aborted.
  void fail(ncclResult_t result, const std::string& text);
  void note_misuse(const std::string& text);

  Counts counts;
  std::string misuse;  ///< The first.
  int hangs = 0;       ///< Waits that ran out of patience.
  ncclResult_t error = ncclSuccess;
  std::string error_text;
  double patience_seconds = 60;
  bool refuse_to_start = false;

 private:
  /// Runs the stream up to item `count`, and of the others only what that waits for.
  bool run(FakeStream& stream, long count, bool with_peers);
  void run_all();
  void block_until(FakeStream& stream, long count);

  MPI_Comm comm_ = MPI_COMM_NULL;
  std::map<const void*, FakeStream> streams_;
  int polls_ = 0;
  bool is_running_ = false;
};

}  // namespace nccl_double
