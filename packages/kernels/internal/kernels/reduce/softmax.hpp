#pragma once

#include "kernels/map/pass.hpp"
#include "kernels/reduce/softmax_kind.hpp"

namespace ostraka::detail {

/// A softmax along one dim that reads its operands from memory once. Does nothing, and returns
/// false, where that dim is too long: for a buffer on the host, or for the threads of a device.
bool try_softmax(const Launcher& launcher, SoftmaxKind kind, std::span<const PassArray> operands,
                 const PassArray& result, int dim, const Blend& blend);

}  // namespace ostraka::detail
