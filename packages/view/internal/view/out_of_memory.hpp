#pragma once

#include <ostraka/sharding/sharding.hpp>

#include "kernels/memory/buffer.hpp"

namespace ostraka::detail {

/// Throws the error again with the sharding of the tensor that found no room, and one under which
/// it takes less, if there is any. `how` says how to ask for that, which follows it.
[[noreturn]] void explain_out_of_memory(const OutOfMemory& error, const Sharding& sharding,
                                        ElementType type, const std::string& how);

}  // namespace ostraka::detail
