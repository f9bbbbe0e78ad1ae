// Each reduces some dims of a tensor with the given sharding and type.
#pragma once

#include "passes.hpp"

namespace ostraka::detail::math {

/// One pass, which leaves the ranks' results as terms.
std::unique_ptr<PieceKernel> fold_kernel(const Fold& fold, ElementType type);

/// Whether the ranks' results would be rounded to 16 bits apart, were they left as terms.
constexpr bool finishes_in_float(ReduceOp op, ElementType type) {
  return is_16_bit_float(type) && op != ReduceOp::max && op != ReduceOp::min;
}

/// Folds a formula of 16-bit floats over all ranks in `float`, and rounds once.
std::unique_ptr<PieceKernel> float_fold_kernel(const Sharding& rows, const Fold& fold,
                                               const Formula& values);

/// Finds each row's extreme, and then the least index that holds it.
std::unique_ptr<PieceKernel> index_kernel(const Sharding& rows, const Fold& extreme,
                                          ElementType type);

/// Finds each row's largest magnitude, and sums squares that are scaled by it.
std::unique_ptr<PieceKernel> norm_kernel(const Sharding& rows, DimSet dims, ElementType type);

/// Finds the mean of each row's `count` elements, and then sums their squared distances from it.
std::unique_ptr<PieceKernel> variance_kernel(const Sharding& rows, DimSet dims, ElementType type,
                                             double count, double correction);

}  // namespace ostraka::detail::math
