#pragma once

#include "kernels/reduce/softmax.hpp"

namespace ostraka::detail {

/// The pass has the loops over the rows. False if those are too few and too long to fill a device.
bool try_device_softmax(const Launcher& launcher, SoftmaxKind kind, Pass& pass, Loop row);

}  // namespace ostraka::detail
