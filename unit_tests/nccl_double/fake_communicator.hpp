#pragma once

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "nccl.h"

namespace nccl_double {

class Group;

/// What ranks send each other over MPI. Each has a tag of its own in each communicator.
enum class Topic {
  message,
  collective,
  will_send,
  will_receive,
  will_collect,
  joins,
  members,
  all
};

}  // namespace nccl_double

/// It stays in progress until all members have joined, and after each group until the peers that it
/// has not used before have made their calls, and then for a few polls more.
struct FakeCommunicator {
  using Topic = nccl_double::Topic;

  FakeCommunicator(ncclUniqueId unique_id, int ranks, int own_rank);

  int tag(Topic topic) const;
  int size() const { return static_cast<int>(world_ranks.size()); }
  bool is_in_progress() const { return polls_left > 0; }
  /// Takes a group, which gets onto its stream only once the communicator has settled.
  void submit(std::shared_ptr<nccl_double::Group> group);
  void poll();

  void send(int world_rank, Topic topic, std::string bytes) const;
  bool receive(int world_rank, Topic topic, std::string& bytes) const;

  ncclUniqueId id;
  int rank;
  std::vector<int> world_ranks;
  bool is_aborted = false;
  bool is_freed = false;
  /// Its groups run in order, whatever their streams.
  long groups_submitted = 0;
  long groups_finished = 0;

 private:
  bool has_joined();
  void connect(int peer, Topic mine, Topic theirs);

  int polls_left;
  int unknown_members;
  std::set<std::pair<int, Topic>> connections;
  std::set<std::pair<int, Topic>> awaited;
  std::shared_ptr<nccl_double::Group> submitted;
};
