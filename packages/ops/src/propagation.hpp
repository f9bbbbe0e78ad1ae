#pragma once

#include "ops/operation.hpp"

namespace ostraka::detail {

/// The shardings under which each rank can compute its piece alone, in the least time
/// with the moves to reach them. Coupled and regrouped labels are left uncut.
Shardings propagate(const Operation& operation, const DimRule& rule, const Signature& signature);

}  // namespace ostraka::detail
