#pragma once

#include <ostraka/kernels/detail/pass_tensors.hpp>

#include "dispatch.hpp"

namespace ostraka::detail::simd {

/// From positions to numbers of this type. Its context is a `Draw`.
extern Dispatched<RowKernel*(ElementType type, bool normal)> find_random;

/// The loop of `dropout_formula`.
extern Dispatched<RowKernel*(ElementType type)> find_dropout;

}  // namespace ostraka::detail::simd
