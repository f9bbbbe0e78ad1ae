#pragma once

#include <ostraka/view/any_sharded_view.hpp>

#include "move/tensor_job.hpp"

namespace ostraka::cli {

/// Gives this rank's piece of the source its values or, under a `P`, its terms. Local.
void fill_source(const TensorJob& job, const AnyShardedView& source);

/// Throws on every rank unless each element of the target is right: bit for bit without a `P`,
/// equal in value with one, and within rounding with `P(avg)`. Collective.
void verify_target(const TensorJob& job, const AnyShardedView& target);

}  // namespace ostraka::cli
