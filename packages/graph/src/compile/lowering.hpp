#pragma once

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
  /// The slot with the node's value in that sharding. It is made if there is none.
  int provide(int id, const Sharding& sharding, const std::string& purpose,
              Step::Timing timing = Step::Timing::in_turn);

  // In lowering.cpp.
  /// What the caller has given for a port.
  std::optional<Sharding> listed(const std::string& name, int id) const;
  int add_port(const std::string& name, int id, const Sharding& sharding);
  void store_outputs();
  void store_updates();
  void drop_dead_steps();
  void apply_guard() const;

  const Sharding& sharding_of(int id) const { return plan_.slots[copies_[id].front()].sharding; }
  Sharding replicated(int id) const;

  Plan& plan_;
  const Recording& recording_;
  const Choices& choices_;
  Demand demand_;
  std::vector<Copies> copies_;
  std::map<int, int> port_of_;     ///< Of each input and parameter.
  std::map<int, Sharding> goals_;  ///< Where outputs and updates want their nodes.
};

}  // namespace ostraka::detail::compiled
