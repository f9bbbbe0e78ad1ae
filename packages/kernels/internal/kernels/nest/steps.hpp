// For kernels that are no formula: a function of where each tensor stands, at each step of a nest.
#pragma once

#include "kernels/map/pass.hpp"

namespace ostraka::detail {

/// The loops over tensors that broadcast, the last dim first. They are numbered as they are given.
inline Nest nest_of(std::initializer_list<PassArray> tensors) {
  static const TypedFormula none;
  return make_pass(none, {tensors.begin() + 1, tensors.end()}, *tensors.begin()).nest;
}

inline DeviceWalk walk_of(const Nest& nest) {
  DeviceWalk walk;
  for (const Loop& loop : nest) {
    if (loop.extent == 1) continue;
    walk.extents[walk.size] = loop.extent;
    walk.strides[walk.size++] = loop.stride;
  }
  return walk;
}

template <class Body>
struct StepKernel {
  KOKKOS_FUNCTION void operator()(std::int64_t step) const {
    Offsets offsets;
    walk.locate(offsets, step, 0, walk.size);
    body(step, offsets);
  }

  Body body;
  DeviceWalk walk;
};

/// Calls `body(number, offsets)` for each step, as `Launcher::for_each` does. The first loop counts
/// fastest.
template <class Body>
void for_each_step(const Launcher& launcher, const char* label, const Nest& nest,
                   std::int64_t bytes, const Body& body) {
  if (nest.steps() == 0) return;
  launcher.for_each(label, std::int64_t(nest.steps()), bytes,
                    StepKernel<Body>{body, walk_of(nest)});
}

}  // namespace ostraka::detail
