#pragma once

#include <ostraka/kernels/space.hpp>
#include <ostraka/view/order.hpp>

namespace ostraka {

/// Asks for pieces that the other ranks of the node can read, so that moves from them take one
/// copy, however small they are and whatever pages they get. The allocation is then collective.
struct NodeShared {};

/// For the constructor of `AnyShardedView`.
struct AllocationOptions {
  Space space = Space::device;  ///< Where the pieces lie.
  Order order{};                ///< By default, that of the memory space.
  bool node_shared = false;     ///< As `NodeShared` asks.
};

}  // namespace ostraka
