#pragma once

#include <cstdint>
#include <ostraka/plan/detail/planner.hpp>
#include <vector>

#include "routing.hpp"

namespace ostraka::detail {

/// The way that a move takes, found from global facts alone.
struct Route {
  /// The direct move that is step `step`, counted from 0.
  MoveSpec step(const MoveSpec& move, int step) const;
  int steps() const { return static_cast<int>(stops.size()) + 1; }

  std::vector<Sharding> stops;  ///< The intermediate shardings; none for a direct plan.
  DimArray slab_extents{};      ///< Slabs tile the global shape, starting at its origin.
  std::int64_t slabs = 1;
  std::int64_t stage_elements = 0;
};

Route choose_route(const MoveSpec& move, const Routing& routing);

}  // namespace ostraka::detail
