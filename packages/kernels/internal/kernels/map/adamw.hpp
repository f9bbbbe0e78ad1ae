#pragma once

#include "kernels/map/adamw_rule.hpp"
#include "kernels/map/pass.hpp"

namespace ostraka::detail {

struct AdamWPass {
  /// Of one shape, and all `float` or all `double`. The result may be the weight.
  PassArray result, weight, gradient, mean, mean_square;
  AdamWNumbers numbers;
  /// If set, each stands for that number. They lie where the tensors do.
  const double* step = nullptr;
  const double* lr = nullptr;
};

/// One pass, which also updates both means. On a device it needs the instance's scratch.
void run_adamw(const Launcher& launcher, const AdamWPass& pass);

}  // namespace ostraka::detail
