#pragma once

#include <ostraka/plan/detail/planner.hpp>

#include "routing.hpp"

namespace ostraka::detail {

/// What one rank does in a step.
struct Load {
  double messages = 0;
  double elements = 0;  ///< Those in the messages.
  double copied = 0;    ///< Those that it writes.
};

/// The busiest rank's load in a direct plan, roughly, in time that does not depend on the mesh.
Load estimated_load(const MoveSpec& move, const Routing& routing);

/// The axes of the source's mesh along which a direct plan moves data.
Axes moving_axes(const MoveSpec& move, const Routing& routing);

/// The cost model, for the mix of peers within and between nodes that a direct plan has.
class StepModel {
 public:
  StepModel(const MoveSpec& move, const Routing& routing);

  double seconds(const Load& load) const {
    return load.messages * per_message_ + load.elements * per_element_ + load.copied * per_copy_;
  }

 private:
  double per_message_;
  double per_element_;
  double per_copy_;
};

}  // namespace ostraka::detail
