#pragma once

#include <array>
#include <ostraka/ops/detail/dim_rule.hpp>
#include <ostraka/ops/into.hpp>
#include <span>

namespace ostraka::detail {

class Operation;

/// The tensors of one call of an operation. It points to the caller's arguments.
struct Call {
  std::span<const AnyShardedView* const> inputs;
  const Into* into = nullptr;  ///< Null if the operation allocates its result.
  /// Has the numbers that may change from call to call; see `Operation::plan_name`.
  const Operation* operation = nullptr;

  int size() const { return static_cast<int>(inputs.size()); }
  const Tensor& input(int number) const { return tensor_of(*inputs[number]); }
};

}  // namespace ostraka::detail
