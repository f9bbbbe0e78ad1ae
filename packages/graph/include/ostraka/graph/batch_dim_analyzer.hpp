/// @file
/// All calls are local. A batch that cannot be found or placed is a `ShardingError`.
#pragma once

#include <cstdint>
#include <map>
#include <ostraka/graph/graph.hpp>
#include <string>
#include <utility>
#include <vector>

namespace ostraka {

/// Where a value holds the batch.
struct BatchDim {
  /// How a value depends on the batch.
  enum class Kind {
    none,     ///< It is the same for the whole batch.
    along,    ///< Dim `dim` counts through `outer` x batch size x `inner`, row-major.
    reduced,  ///< It combines the samples by `op`.
  };

  /// A value that is the same for the whole batch.
  static BatchDim none() { return {}; }
  /// A value that holds the batch along a dim.
  static BatchDim along(int dim, std::int64_t outer = 1, std::int64_t inner = 1) {
    return {Kind::along, dim, outer, inner};
  }
  /// A value that combines the samples.
  static BatchDim reduced(ReduceOp op = ReduceOp::sum) { return {Kind::reduced, 0, 1, 1, op}; }

  friend bool operator==(const BatchDim&, const BatchDim&) = default;

  Kind kind = Kind::none;       ///< Tells which of the other fields count.
  int dim = 0;                  ///< For `along`: the dim that holds the batch.
  std::int64_t outer = 1;       ///< For `along`: the extent merged in before the batch.
  std::int64_t inner = 1;       ///< For `along`: the extent merged in after it.
  ReduceOp op = ReduceOp::sum;  ///< For `reduced`: how the samples combine.
};

/// Follows the batch dim from a graph's inputs through each operation, by how that relates its
/// dims and never by their extents. It also answers for nodes that are recorded later.
class BatchDimAnalyzer {
 public:
  /// The batch lies along `dim` of every input but scalars; parameters have none.
  /// Both forms throw `ShardingError` if two inputs differ in its size.
  explicit BatchDimAnalyzer(const Graph& graph, int dim = 0);
  /// The batch lies along these dims of these inputs; the others have none.
  BatchDimAnalyzer(const Graph& graph, const std::vector<std::pair<Value, int>>& dims);

  /// The graph that it follows.
  const Graph& graph() const { return graph_; }
  /// The extent of the inputs' batch dim.
  std::int64_t batch_size() const { return batch_size_; }

  /// Whether ranks that each hold a part of the batch cannot compute the value, or one that it
  /// comes from, on their own: a softmax along the batch, or `relu` of a sum over it.
  bool needs_communication(const Value& value) const;
  /// Throws `ShardingError`, naming the node and the reason, if it needs communication.
  BatchDim batch_dim(const Value& value) const;
  /// Its data-parallel placement on an axis of that size: `S`, `SS`, `R` or `P`. The size only
  /// matters where it does not divide a batch that has been merged with later dims.
  Placement placement(const Value& value, int axis_size = 1) const;

  /// Overrules a node's answer. Later nodes follow it.
  void set(const Value& value, BatchDim answer);
  /// The nodes that were set by hand or as inputs.
  std::vector<Value> given() const;

 private:
  struct Finding {
    BatchDim answer;
    std::string obstacle{};  ///< Not empty if there is no answer.
  };

  const Finding& find(const Value& value) const;
  Finding derive(int node) const;

  Graph graph_;
  std::int64_t batch_size_ = -1;
  std::map<int, BatchDim> given_;
  mutable std::vector<Finding> findings_;  ///< Of the first nodes.
};

}  // namespace ostraka
