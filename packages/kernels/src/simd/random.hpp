#pragma once

#include <ostraka/kernels/detail/pass_tensors.hpp>

namespace ostraka::detail::simd {

/// From positions to numbers of this type. Its context is a `Draw`.
RowKernel* find_random(ElementType type, bool normal);

/// The loop of `dropout_formula`.
RowKernel* find_dropout(ElementType type);

}  // namespace ostraka::detail::simd
