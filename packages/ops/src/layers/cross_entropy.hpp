// Cross-entropy is three operations. A *row* is the logits of one label. The first two give a
// `double` for each: its log-sum-exp, and its share of the mean. The loss and its gradient read
// those.
#pragma once

#include "math/statistic.hpp"

namespace ostraka::detail::layers {

/// As in PyTorch.
inline int class_dim(std::size_t dims_of_logits) { return dims_of_logits > 1 ? 1 : 0; }

/// Its result has a number for each row.
DimRule rule_of_rows(const Extents& logits);

/// A number for each row, so that it broadcasts against the logits.
Piece with_class_dim(Piece of_rows);

OperationPtr log_sum_exp_operation();
/// Throws `ShardingError` on all ranks for a label that is no class.
OperationPtr label_shares_operation(std::int64_t classes);

}  // namespace ostraka::detail::layers
