#pragma once

#include <mpi.h>

#include <deque>
#include <string>
#include <vector>

#include "fake_communicator.hpp"

namespace nccl_double {

enum class Kind { message, all_gather, reduce_scatter, all_reduce };

/// What both ends of a call must agree on.
struct Envelope {
  Kind kind;
  ncclDataType_t type;
  ncclRedOp_t op;
  int count;
};

struct Call {
  Envelope envelope;
  int peer;           ///< Of a message.
  const void* input;  ///< Null for a receive.
  void* output;       ///< Null for a send.
};

/// Calls that run together, as one kernel. It moves their bytes over MPI.
class Group {
 public:
  Group(ncclComm_t group_comm, cudaStream_t group_stream)
      : comm(group_comm), stream(group_stream) {}
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  /// True once all calls are over. One that does not match its peer's never is.
  bool advance();
  bool is_aborted() const { return comm->is_aborted; }

  ncclComm_t comm;
  cudaStream_t stream;
  std::vector<Call> calls;
  long number = 0;  ///< In its communicator.

 private:
  struct Expected {
    int world_rank;
    const Call* call;
    std::string bytes{};  ///< The envelope and the elements, once they have come.
  };

  void post();
  bool receive();
  void deliver() const;

  bool is_posted_ = false;
  bool is_stuck_ = false;
  std::deque<std::string> outgoing_;
  std::vector<MPI_Request> sends_;
  std::vector<Expected> expected_;
};

}  // namespace nccl_double
