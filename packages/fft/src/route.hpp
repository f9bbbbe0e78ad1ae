// The shardings through which a transform passes: slabs, pencils, or whatever costs least.
#pragma once

#include "ops/plan_score.hpp"
#include "transform.hpp"

namespace ostraka::detail::fft {

/// A sharding under which some dims are whole, and are transformed. A move leads to the next.
struct Stage {
  Sharding before, after;  ///< They differ in the real dim's extent alone.
  DimSet dims = 0;         ///< None for an end of the route that has to be moved from or to.
  bool real_before = false, real_after = false;
};

/// An end of a route. Boxes have a sharding that tells only their mesh and shape.
struct End {
  Sharding sharding;
  bool has_boxes = false;
};

/// The first stage has the source's sharding, and the last one the target's. Those between may lie
/// on the mesh in another shape.
struct Route {
  std::vector<Stage> stages;
  double seconds = 0;
  /// Smaller messages would cost more in overheads than their overlap gains.
  double least_message_bytes = 1;
};

/// The same placements on another shape. Listed sizes that no longer fit become a plain `S`.
Sharding with_shape(const Sharding& sharding, const Extents& shape);

/// Without a target, it ends wherever that is quickest. A function of global facts.
Route choose_route(const Transform& transform, ElementType complex, const End& source,
                   const std::optional<End>& target, const Rates& rates, MovePolicy policy = {});

}  // namespace ostraka::detail::fft
