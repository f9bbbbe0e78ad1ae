#pragma once

#include <string>

#include "ops/operation.hpp"

namespace ostraka::detail {

/// Throws or logs if this thread's `ExplicitRedistribution` forbids one of the moves.
void enforce_guard(const std::string& operation, std::span<const ImplicitMove> moves,
                   const Call& call);
void enforce_guard(const Operation& operation, const Kernel& kernel, const Call& call);

bool is_guarded();

/// What ranks compare of that scope under OSTRAKA_CHECK.
std::string describe_guard();

}  // namespace ostraka::detail
