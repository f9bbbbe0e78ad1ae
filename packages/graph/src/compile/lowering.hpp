#pragma once

#include <list>

#include "demand.hpp"
#include "fit.hpp"

namespace ostraka::detail::compiled {

/// Turns nodes into steps, in their order.
class Lowering {
 public:
  Lowering(Plan& plan, const Recording& recording, const Choices& choices);
  void run();

 private:
  // In lower_nodes.cpp.
  void lower_node(int id);
  void lower_operation(int id);
  void lower_constraint(int id);
  void follow_forward_value(int id);
  std::optional<Sharding> likely_sharding(int id) const;
  /// The copy with that sharding. It is made if there is none.
  int provide(Copies& copies, const Sharding& sharding, const std::string& purpose,
              Step::Timing timing = Step::Timing::in_turn);

  // In batch_cut.cpp.
  const Placement& on_batch_axis(int id) const;
  std::vector<int> batch_labels(int id, const DimRule& rule) const;
  /// For an operand of an operation that reads the batch.
  bool must_be_whole(int id, int operand) const;
  Copies& made_whole(int input, int reader);
  void forget_old_gathers();
  /// Notes whether a node holds the batch, and cuts that again if its operation did not keep the
  /// cut.
  void follow_batch(int id);
  void follow_batch_backward(int id, int of);
  void restore_batch_cut(int id, int dim);

  // In lowering.cpp.
  /// What the caller has given for a port.
  std::optional<Sharding> listed(const std::string& name, int id) const;
  int add_port(const std::string& name, int id, const Sharding& sharding);
  void store_outputs();
  void store_updates();
  /// A copy that no update changes before the store reads it.
  int provide_for_store(int id, const Sharding& sharding, const std::string& cause);
  void drop_dead_steps();
  void apply_guard() const;

  const Sharding& sharding_of(int id) const { return plan_.slots[copies_[id].front()].sharding; }
  Sharding replicated(int id) const;

  Plan& plan_;
  const Recording& recording_;
  const Choices& choices_;
  Demand demand_;
  std::vector<Copies> copies_;
  std::map<int, int> port_of_;                ///< Of each input and parameter.
  std::map<int, Sharding> goals_;             ///< Where outputs and updates want their nodes.
  std::map<int, std::vector<int>> operands_;  ///< The slots by which a guard judges each operation.

  struct Gathered {
    int node;
    bool is_backward;
    Copies copies;
  };
  std::vector<bool> holds_batch_;
  std::list<Gathered> gathered_;  ///< The latest, which the next operation may use too.
};

}  // namespace ostraka::detail::compiled
