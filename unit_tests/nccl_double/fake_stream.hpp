// A stand-in for NCCL on a GPU. It moves the bytes over MPI, but not before the stream is
// synchronised or a later kernel runs, and it fails on what NCCL forbids.
#pragma once

#include <mpi.h>

#include <deque>
#include <string>
#include <vector>

#include "nccl.h"

struct FakeCommunicator {
  ncclUniqueId id;
  int rank;
  std::vector<int> world_ranks;
  bool in_progress = true;  ///< Until the caller has asked once, as without blocking.
};

namespace nccl_double {

enum class Kind { message, all_gather, reduce_scatter, all_reduce };

/// What both ends of a call must agree on.
struct Envelope {
  ncclUniqueId comm;
  Kind kind;
  ncclDataType_t type;
  ncclRedOp_t op;
  int count;
};

struct Call {
  Envelope envelope;
  ncclComm_t comm;
  int peer;           ///< Of a message.
  const void* input;  ///< Null for a receive.
  void* output;       ///< Null for a send.
};

/// Calls that run together. No later one starts before all of them are over.
using Group = std::vector<Call>;

/// All streams of a rank, as one queue.
class Device {
 public:
  static Device& instance();
  /// Collective. Forgets earlier calls and errors.
  void reset();

  MPI_Comm comm() const { return comm_; }
  void enqueue(Group group);
  long enqueued() const { return finished_ + static_cast<long>(queue_.size()); }
  long finished() const { return finished_; }

  /// Runs what can be run without waiting for a peer.
  void advance();
  /// Runs everything, or fails when a peer has not made its call within `patience_seconds`.
  void synchronize();
  /// Sets the asynchronous error and drops all work.
  void fail(ncclResult_t result, const std::string& text);

  ncclResult_t error = ncclSuccess;
  std::string error_text;
  double patience_seconds = 60;
  bool refuse_to_start = false;
  int queries = 0;  ///< How often the host has asked whether the stream is done.
  int messages = 0;
  int collectives = 0;

 private:
  struct Expected {
    int world_rank;
    const Call* call;
    std::string payload{};
    bool arrived = false;
  };

  void post(const Group& group);
  bool receive();
  void deliver(const Group& group);

  MPI_Comm comm_ = MPI_COMM_NULL;
  std::deque<Group> queue_;
  long finished_ = 0;
  bool posted_ = false;
  std::deque<std::string> outgoing_;
  std::vector<MPI_Request> sends_;
  std::vector<Expected> expected_;
};

}  // namespace nccl_double
