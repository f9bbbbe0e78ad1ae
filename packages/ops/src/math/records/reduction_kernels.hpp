// Each reduces some dims of a tensor with the given sharding and type.
#pragma once

#include "math/passes.hpp"

namespace ostraka::detail::math {

/// One pass, which leaves the ranks' results as terms.
std::unique_ptr<PieceKernel> fold_kernel(const Fold& fold, ElementType type);

/// Finds each row's extreme, and then the least index that holds it.
std::unique_ptr<PieceKernel> index_kernel(const Sharding& rows, const Fold& extreme,
                                          ElementType type);

/// Finds each row's largest magnitude, and sums squares that are scaled by it.
std::unique_ptr<PieceKernel> norm_kernel(const Sharding& rows, DimSet dims, ElementType type);

}  // namespace ostraka::detail::math
