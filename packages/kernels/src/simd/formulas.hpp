#pragma once

#include <ostraka/kernels/detail/pass_tensors.hpp>

#include "dispatch.hpp"

namespace ostraka::detail::simd {

struct FormulaLoops {
  RowKernel* contiguous = nullptr;
  StridedKernel* strided = nullptr;
};

/// Those of the formula with this number, for a type that it takes.
extern Dispatched<FormulaLoops(int number, ElementType type)> find_loops;

/// Dense rows that start at `first` and rise by the strides.
extern Dispatched<void(std::int64_t* to, std::int64_t first, std::int64_t lanes,
                       std::int64_t lane_stride, std::int64_t rows, std::int64_t row_stride)>
    fill_positions;

/// `to` may be either of the others, and `values` may be overwritten.
using BlendKernel = void(std::byte* to, std::byte* values, const std::byte* old, std::int64_t count,
                         const Blend& blend);
extern Dispatched<BlendKernel*(ElementType type)> find_blend;

}  // namespace ostraka::detail::simd
