#include <algorithm>
#include <numeric>
#include <ostraka/plan/options.hpp>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <ostraka/sharding/error.hpp>
#include <ostraka/sharding/limits.hpp>
#include <string>
#include <unordered_map>

namespace ostraka {

struct NodeMap::Table {
  std::vector<int> node_of_rank;
  std::vector<std::vector<int>> ranks_of_node;
  std::uint64_t hash = 0;
  bool in_blocks = true;
};

NodeMap::NodeMap(int ranks_per_node) : largest_node_(ranks_per_node) {
  if (ranks_per_node < 1 || ranks_per_node > max_ranks) {
    throw ShardingError("A node has from 1 to 2^24 ranks, not " + std::to_string(ranks_per_node) +
                        ".");
  }
}

NodeMap::NodeMap(const std::vector<int>& node_of_rank) {
  auto table = std::make_shared<Table>();
  std::unordered_map<int, int> node_of_label;
  for (int rank = 0; rank < static_cast<int>(node_of_rank.size()); ++rank) {
    const auto [entry, is_new] =
        node_of_label.try_emplace(node_of_rank[rank], static_cast<int>(node_of_label.size()));
    if (is_new) table->ranks_of_node.emplace_back();
    std::vector<int>& ranks = table->ranks_of_node[entry->second];
    ranks.push_back(rank);
    table->node_of_rank.push_back(entry->second);
    table->hash = detail::hash_in(table->hash, entry->second);
    largest_node_ = std::max(largest_node_, static_cast<int>(ranks.size()));
  }
  for (int rank = 0; rank < std::ssize(node_of_rank) && table->in_blocks; ++rank) {
    table->in_blocks = table->node_of_rank[rank] == rank / largest_node_;
  }
  table_ = std::move(table);
}

int NodeMap::listed_node(int rank) const {
  if (!detail::covers(*this, rank)) {
    throw ShardingError("The node map lists " + std::to_string(table_->node_of_rank.size()) +
                        " ranks, so rank " + std::to_string(rank) + " has no node.");
  }
  return table_->node_of_rank[rank];
}

std::vector<int> NodeMap::ranks(int node) const {
  const int nodes =
      table_ ? static_cast<int>(table_->ranks_of_node.size()) : (max_ranks - 1) / largest_node_ + 1;
  if (node < 0 || node >= nodes) return {};
  if (table_) return table_->ranks_of_node[node];
  std::vector<int> ranks(largest_node_);
  std::iota(ranks.begin(), ranks.end(), node * largest_node_);
  return ranks;
}

std::uint64_t NodeMap::hash() const {
  return detail::hash_in(table_ ? table_->hash : 0, largest_node_);
}

bool NodeMap::equals(const NodeMap& other) const {
  if (table_ == other.table_) return largest_node_ == other.largest_node_;
  return table_ && other.table_ && table_->node_of_rank == other.table_->node_of_rank;
}

bool detail::covers(const NodeMap& nodes, int rank) {
  return rank >= 0 &&
         rank < (nodes.table_ ? static_cast<int>(nodes.table_->node_of_rank.size()) : max_ranks);
}

bool detail::is_in_blocks(const NodeMap& nodes) { return !nodes.table_ || nodes.table_->in_blocks; }

bool detail::on_one_node(const NodeMap& nodes, int first, int last) {
  if (nodes.node(first) != nodes.node(last)) return false;
  if (!nodes.table_) return true;
  const std::vector<int>& ranks = nodes.table_->ranks_of_node[nodes.node(first)];
  const auto place = [&](int rank) { return std::lower_bound(ranks.begin(), ranks.end(), rank); };
  return place(last) - place(first) == last - first;
}

}  // namespace ostraka
