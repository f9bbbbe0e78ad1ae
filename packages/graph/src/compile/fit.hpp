#pragma once

#include "plan.hpp"

namespace ostraka::detail::compiled {

/// The slots that hold one node's value. The first has the node's own sharding.
using Copies = std::vector<int>;

/// The copy from which a sharding is cheapest to reach.
int nearest(const Plan& plan, const Copies& copies, const Sharding& sharding);

/// The shardings in which an operation should compute, given the copies of its inputs that exist
/// and where its result is likely to be wanted. One that sends no input beats any that does, unless
/// it is lopsided.
Shardings choose_shardings(const Plan& plan, const Operation& operation,
                           const std::vector<Copies*>& inputs, std::optional<Sharding> wanted,
                           Axes settled_axes);

}  // namespace ostraka::detail::compiled
