#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace ostraka {

enum class Strategy {
  automatic,  ///< Staged where the cost model finds it clearly cheaper, else direct.
  direct,     ///< Each rank receives what it lacks, once, from a rank that has it.
  staged      ///< A few steps, each along some axes; direct if the move has no such route.
};

/// Seconds for each message and bytes per second, as one rank sees them.
struct CostModel {
  double latency_within_node = 0.4e-6;
  double latency_between_nodes = 2e-6;
  double bandwidth_within_node = 8e9;
  double bandwidth_between_nodes = 5e9;
  double copy_bandwidth = 10e9;

  friend bool operator==(const CostModel&, const CostModel&) = default;
};

class NodeMap;

namespace detail {
/// Whether the map gives this rank a node.
bool covers(const NodeMap& nodes, int rank);
/// Whether all ranks from `first` to `last` share a node.
bool on_one_node(const NodeMap& nodes, int first, int last);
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

  struct Table;

  int listed_node(int rank) const;
  bool equals(const NodeMap& other) const;

  std::shared_ptr<const Table> table_;
  int largest_node_ = 1;
};

}  // namespace ostraka
