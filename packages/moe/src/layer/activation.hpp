// The elementwise operations' kernels, on rows that lie end to end.
#pragma once

#include <ostraka/moe/expert_layer.hpp>

namespace ostraka::detail::moe {

/// `to` may be `from`.
void activate(const Execution& exec, Activation activation, const Matrix& from, const Matrix& to);

/// Takes the gradient of the activation's result at `at` to that of its argument, in place.
void multiply_by_slope(const Execution& exec, Activation activation, const Matrix& at,
                       const Matrix& gradient);

}  // namespace ostraka::detail::moe
