#pragma once

#include <array>
#include <ostraka/ops/detail/dim_rule.hpp>
#include <ostraka/ops/into.hpp>
#include <span>

namespace ostraka::detail {

/// The tensors of one call of an operation. It points to the caller's arguments.
struct Call {
  std::span<const AnyShardedView* const> inputs;
  const Into* into = nullptr;  ///< Null if the operation allocates its result.

  int size() const { return static_cast<int>(inputs.size()); }
  const Tensor& input(int number) const { return tensor_of(*inputs[number]); }
};

}  // namespace ostraka::detail
