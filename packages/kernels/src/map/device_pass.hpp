#pragma once

#include "kernels/map/pass.hpp"

namespace ostraka::detail {

/// The threads that share the terms of one item, if `fastest` runs along those and through memory.
int lanes_along(const Loop& fastest);
/// The same for a pass, and 1 if it folds no such loop.
int device_lanes(const Pass& pass);

/// The loops with the role k run along the terms. All follow the memory of the tensor `guide`.
DevicePass make_device_pass(Pass& pass, int guide);

/// Part p of the terms is folded into the p-th dense copy of the result.
void run_device_pass(const Launcher& launcher, Pass& pass, std::int64_t parts);

}  // namespace ostraka::detail
