#pragma once

#include <ostraka/graph/graph.hpp>

#include "ops/constraint.hpp"

namespace ostraka::detail {

/// A node's inputs have lower numbers than it has.
struct GraphNode {
  enum class Kind { input, parameter, zeros, ones, identity_matrix, arange, operation };

  bool is_supplied() const { return kind == Kind::input || kind == Kind::parameter; }
  bool is_constraint() const { return dynamic_cast<const Constraint*>(operation.get()) != nullptr; }
  /// The operation's name, or the kind.
  std::string what() const;

  Kind kind = Kind::operation;
  Extents shape;
  ElementType type;
  std::string name{};
  std::shared_ptr<const Operation> operation{};
  std::vector<int> inputs{};

  bool is_activation = false;      ///< It depends on an input, not only on parameters.
  bool is_backward = false;        ///< It is made by `gradients`, or depends on a node that is.
  int gradient_of = -1;            ///< The node whose gradient it is, or is a term of.
  bool is_whole_gradient = false;  ///< No term will be added.
  int state_of = -1;  ///< The weight whose optimizer writes it, and whose sharding it takes.
};

class Recording final : public Recorder {
 public:
  struct Output {
    std::string name;
    int node = 0;
  };
  struct Update {
    int target = 0;
    int node = 0;
    Multiplier alpha;
    Multiplier beta;
    /// If set, it makes the new contents from the old, the node and the further inputs.
    std::shared_ptr<const Operation> operation{};
    std::vector<int> further_inputs{};
  };

  Extents shape(int id) const override { return nodes[id].shape; }
  ElementType element_type(int id) const override { return nodes[id].type; }
  Value apply(std::shared_ptr<const Operation> operation,
              const std::vector<Value>& inputs) override;
  Value ones(const Extents& shape, ElementType type) override;
  Value identity_matrix(std::int64_t extent, ElementType type) override;

  /// Throws `ShardingError` for a shape that no tensor can have.
  Value add(GraphNode node);
  int size() const { return static_cast<int>(nodes.size()); }
  /// Throws `Error`, naming the caller, unless the value is one of its own.
  int id_of(const Value& value, const std::string& caller) const;
  DimRule dim_rule(int id) const;

  /// Its name, or "%7".
  std::string reference(int id) const;
  /// "%7 = relu [h]", or "parameter w".
  std::string describe(int id) const;

  std::vector<GraphNode> nodes;
  std::vector<Output> outputs;
  std::vector<Update> updates;
};

/// "f32 (8, 4)".
std::string describe_type(const GraphNode& node);

}  // namespace ostraka::detail
