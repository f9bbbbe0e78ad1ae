#pragma once

#include <array>
#include <ostraka/ops/detail/dim_rule.hpp>
#include <ostraka/ops/into.hpp>
#include <span>

namespace ostraka::detail {

class Operation;

/// Which moves a planner may choose.
struct MovePolicy {
  bool only_if_needed = false;  ///< A plan without moves wins, however lopsided it is.
  unsigned settled_axes = 0;    ///< A bit for each axis along which nothing moves unless it must.
};

/// The tensors of one call of an operation. It points to the caller's arguments.
struct Call {
  std::span<const AnyShardedView* const> inputs;
  const Into* into = nullptr;  ///< Null if the operation allocates its result.
  /// Has the numbers that may change from call to call; see `Operation::plan_name`.
  const Operation* operation = nullptr;
  MovePolicy policy{};  ///< An `ExplicitRedistribution` adds `only_if_needed`.

  int size() const { return static_cast<int>(inputs.size()); }
  const Tensor& input(int number) const { return tensor_of(*inputs[number]); }
};

}  // namespace ostraka::detail
