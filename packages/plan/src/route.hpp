#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tree_move.hpp"

namespace ostraka::detail {

/// A direct move, or one along trees.
struct Leg {
  explicit Leg(const MoveSpec& direct) : spec(direct), routing(direct) {}
  explicit Leg(TreePlan plan)
      : spec(plan.move().spec), routing(plan.move().routing), tree(std::move(plan)) {}

  int steps() const { return tree ? static_cast<int>(tree->steps().size()) : 1; }

  MoveSpec spec;
  CopyAxes routing;
  std::optional<TreePlan> tree;
};

/// The way that a move takes, found from global facts alone. Within a mesh it has one leg. Between
/// two, a direct leg may have one along trees before it and after it.
struct Route {
  /// The move of a box along these legs, in slabs that are as wide as the stages allow.
  Route(const MoveSpec& move, const Box& move_box, std::vector<Leg> route_legs);

  bool is_direct() const { return legs.size() == 1 && !legs[0].tree; }
  /// The model's time for one step of a leg, over all slabs.
  double seconds_of_step(const Leg& leg, int step) const;
  double seconds() const;
  Box slab(std::int64_t number) const;

  std::vector<Leg> legs;
  Box box;  ///< Within the shape. Slabs tile it from its origin.
  DimArray slab_extents{};
  std::int64_t slabs = 1;
  std::int64_t stage_elements = 0;
  int most_terms = 1;

 private:
  std::int64_t stage_bound() const;
  void fit_slabs(const MoveSpec& move);
};

/// The tree plans of all shapes that differ for this move.
std::vector<TreePlan> tree_plans(const TreeMove& move);

/// The quickest route of the move's strategy.
Route choose_route(const MoveSpec& move, const Box& box = {});

}  // namespace ostraka::detail
