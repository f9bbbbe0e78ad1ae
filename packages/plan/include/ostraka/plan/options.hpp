/// @file
/// All calls are local. A count out of range, or a rank that a map does not list, is a
/// `ShardingError`.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace ostraka {

/// Which kind of plan a move gets.
enum class Strategy {
  automatic,  ///< Whichever plan the cost model finds quickest.
  direct,     ///< Each rank receives what it lacks, once, from a rank that has it.
  staged      ///< The quickest plan of several steps; direct if the move has none.
};

/// In seconds, and in bytes or operations a second.
struct CostModel {
  /// A message's time on its way, in which its ranks can do other things.
  double latency_within_node = 0.3e-6;
  /// The same from one node to another.
  double latency_between_nodes = 1.5e-6;
  /// What one rank can send within its node.
  double bandwidth_within_node = 8e9;
  /// What one rank can send to other nodes.
  double bandwidth_between_nodes = 5e9;
  /// What one rank can copy in its own memory.
  double copy_bandwidth = 10e9;
  /// The time that a rank spends on each message that it sends, and on each that it receives.
  double message_overhead = 0.4e-6;
  /// What all ranks of a node can send to other nodes together.
  double network_bandwidth = 25e9;
  /// A rank's arithmetic on tensors in host memory. A byte of elementwise work counts as two.
  double host_flops = 2e10;
  /// The same in device memory.
  double device_flops = 1e13;

  friend bool operator==(const CostModel&, const CostModel&) = default;
};

namespace detail {
/// Throws `ShardingError` for a time that is negative or a rate that is not positive.
void validate(const CostModel& model);
}  // namespace detail

class NodeMap;

namespace detail {
/// Whether the map gives this rank a node.
bool covers(const NodeMap& nodes, int rank);
/// Whether all ranks from `first` to `last` share a node.
bool on_one_node(const NodeMap& nodes, int first, int last);
/// Whether each node has the next `largest_node()` ranks, or the last one the rest.
bool is_in_blocks(const NodeMap& nodes);
}  // namespace detail

/// Which communicator ranks share a node. Copying it allocates nothing.
class NodeMap {
 public:
  /// Every rank on a node of its own.
  NodeMap() = default;
  /// Consecutive ranks share a node.
  explicit NodeMap(int ranks_per_node);
  /// Ranks with equal labels share a node.
  explicit NodeMap(const std::vector<int>& node_of_rank);

  /// Nodes are numbered from 0 in the order of their lowest ranks.
  int node(int rank) const { return table_ ? listed_node(rank) : rank / largest_node_; }
  /// Ascending. A map made from a count of ranks does not know where the communicator ends.
  std::vector<int> ranks(int node) const;
  /// The most ranks on one node.
  int largest_node() const { return largest_node_; }
  /// The same in every process.
  std::uint64_t hash() const;

  friend bool operator==(const NodeMap& a, const NodeMap& b) { return a.equals(b); }

 private:
  friend bool detail::covers(const NodeMap& nodes, int rank);
  friend bool detail::on_one_node(const NodeMap& nodes, int first, int last);
  friend bool detail::is_in_blocks(const NodeMap& nodes);

  struct Table;

  int listed_node(int rank) const;
  bool equals(const NodeMap& other) const;

  std::shared_ptr<const Table> table_;
  int largest_node_ = 1;
};

}  // namespace ostraka
