// Arithmetic of moves, on contiguous elements of any alignment. Results never overlap operands, and
// all instruction sets give the same bits.
#pragma once

#include <ostraka/kernels/element_kind.hpp>

#include "dispatch.hpp"
#include "plan/schedule.hpp"

namespace ostraka::detail::simd {

using ConvertKernel = void(std::byte* to, const std::byte* from, std::int64_t count);
using CombineKernel = void(std::byte* to, const std::byte* a, const std::byte* b,
                           std::int64_t count);
using ScaleKernel = void(std::byte* to, const std::byte* from, std::int64_t count,
                         const Combine& factors);

/// For types that pass `can_convert`. Null if they are the same.
extern Dispatched<ConvertKernel*(ElementType from, ElementType to)> find_convert;
/// For a type that has arithmetic and passes `can_reduce`.
extern Dispatched<CombineKernel*(ElementType type, ReduceOp op)> find_combine;
/// Null for the types that are never scaled.
extern Dispatched<ScaleKernel*(ElementType type)> find_scale;

}  // namespace ostraka::detail::simd
