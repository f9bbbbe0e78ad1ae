#pragma once

#include "plan.hpp"

namespace ostraka::detail::compiled {

/// Where each slot of a plan lies on this rank. Ranks may differ in it, as their strides do.
class Storage {
 public:
  explicit Storage(const Plan& plan);

  /// The handle stays the same when the memory behind it changes.
  const AnyShardedView& view(int slot) const { return held_[slot].view; }
  /// Whether a step has nothing to do, because its result is a view of its input.
  bool is_free(std::size_t step) const { return is_free_[step]; }
  std::int64_t pool_bytes() const;

  /// Points the slots at the ports' Views. If those have new strides, it first lays all slots out
  /// anew, and returns true.
  bool attach();

 private:
  struct Held {
    std::shared_ptr<Tensor> tensor = std::make_shared<Tensor>();
    AnyShardedView view{tensor};
    int buffer = -1;
    int port = -1;              ///< Of a slot in a port's memory.
    std::ptrdiff_t offset = 0;  ///< From the port's first element, in bytes.
  };
  struct PoolBuffer {
    Allocation memory;
    std::int64_t bytes = 0;
    int users = 0;
  };

  void lay_out();
  bool place_as_view(const Step& step);
  bool place_in_input(const Step& step, const std::vector<int>& dying);
  void place_in_pool(const Step& step);
  void place_fixed(int slot);

  const Plan& plan_;
  std::vector<Held> held_;
  std::vector<PoolBuffer> pool_;
  std::vector<bool> is_free_;
  bool is_laid_out_ = false;
};

/// A slot's constant in the plan's memory space. Local.
Piece make_constant(const Plan& plan, int slot);

}  // namespace ostraka::detail::compiled
