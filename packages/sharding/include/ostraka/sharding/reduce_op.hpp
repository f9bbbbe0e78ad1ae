#pragma once

namespace ostraka {

/// How the terms of a partial value combine.
enum class ReduceOp { sum, avg, max, min, prod };

}  // namespace ostraka
