#pragma once

#include <ostraka/kernels/detail/typed_formula.hpp>

#include "kernels/random/draw.hpp"

namespace ostraka::detail {

/// From positions to floating-point or complex numbers, with the same bits on every processor.
/// `draw` must outlive it.
TypedFormula random_formula(const Draw& draw, ElementType type);

/// From real elements, their positions and the step, of which the last two are `int64_t`. Each step
/// has its own numbers. `dropout` must outlive it.
TypedFormula dropout_formula(const Dropout& dropout, ElementType type);

}  // namespace ostraka::detail
