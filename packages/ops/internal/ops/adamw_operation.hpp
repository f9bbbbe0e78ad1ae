#pragma once

#include <ostraka/ops/layers.hpp>

namespace ostraka::detail {

/// Takes the weight, its gradient and both means, and gives the new weight. It also writes the
/// means, so only a call that knows that may run it. Without a `step`, a scalar of `double` follows
/// for that, and another may for the learning rate. Throws `ShardingError` for numbers out of
/// range.
OperationPtr adamw_operation(const AdamWOptions& options, std::optional<std::int64_t> step);

}  // namespace ostraka::detail
