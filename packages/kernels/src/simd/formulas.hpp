#pragma once

#include <ostraka/kernels/detail/pass_tensors.hpp>

#include "dispatch.hpp"

namespace ostraka::detail::simd {

/// The loop of the formula with this number. Null if it does not take the type.
extern const Dispatched<RowKernel*(int number, ElementType type)> find_row_kernel;

/// Dense rows that start at `first` and rise by the strides.
extern const Dispatched<void(std::int64_t* to, std::int64_t first, std::int64_t lanes,
                             std::int64_t lane_stride, std::int64_t rows, std::int64_t row_stride)>
    fill_positions;

/// `to` may be either of the others, and `values` may be overwritten.
using BlendKernel = void(std::byte* to, std::byte* values, const std::byte* old, std::int64_t count,
                         const Blend& blend);
extern const Dispatched<BlendKernel*(ElementType type)> find_blend;

}  // namespace ostraka::detail::simd
