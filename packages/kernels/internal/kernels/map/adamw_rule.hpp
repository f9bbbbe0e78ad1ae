// AdamW, from Loshchilov and Hutter, "Decoupled weight decay regularization" (2019).
#pragma once

#include "kernels/map/formulas/power.hpp"

namespace ostraka::detail {

struct AdamWNumbers {
  double lr, beta1, beta2, eps, weight_decay;
  double step;  ///< From 1.
};

template <class T>
struct AdamWRule {
  OSTRAKA_HOST_DEVICE explicit AdamWRule(const AdamWNumbers& n)
      : kept_weight(T(1 - n.lr * n.weight_decay)),
        new_mean(T(1 - n.beta1)),
        kept_square(T(n.beta2)),
        new_square(T(1 - n.beta2)),
        step_size(T(n.lr / (1 - real_pow(n.beta1, n.step)))),
        root_scale(T(1 / real_sqrt(1 - real_pow(n.beta2, n.step)))),
        eps(T(n.eps)) {}

  /// Returns the new weight.
  OSTRAKA_INLINE T operator()(T weight, T gradient, T& mean, T& mean_square) const {
    const T first = mean + new_mean * (gradient - mean);
    const T second = kept_square * mean_square + new_square * gradient * gradient;
    mean = first;
    mean_square = second;
    return kept_weight * weight - step_size * first / (real_sqrt(second) * root_scale + eps);
  }

  T kept_weight, new_mean, kept_square, new_square, step_size, root_scale, eps;
};

/// The tensors of an update, from one element on.
template <class T>
struct AdamWArrays {
  T* result;
  const T *weight, *gradient;
  T *mean, *mean_square;
};

}  // namespace ostraka::detail
