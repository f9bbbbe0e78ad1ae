#pragma once

#include "arena.hpp"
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
  std::int64_t pool_bytes() const { return arena_bytes_; }

  /// Points the slots at the ports' Views. If those have new strides, it first lays all slots out
  /// anew, and returns true.
  bool attach();

 private:
  struct Held {
    std::shared_ptr<Tensor> tensor = std::make_shared<Tensor>();
    AnyShardedView view{tensor};
    int buffer = -1;
    int port = -1;              ///< Of a slot in a port's memory.
    std::ptrdiff_t offset = 0;  ///< From the first element of the port or the buffer, in bytes.
  };

  void lay_out();
  bool place_as_view(const Step& step);
  bool place_in_input(const Step& step, const std::vector<int>& dying);
  void place_in_pool(const Step& step, std::size_t at);
  void point_into_arena();
  void place_fixed(int slot);

  const Plan& plan_;
  std::vector<Held> held_;
  std::vector<Lifetime> buffers_;
  std::vector<int> users_;  ///< Of each buffer, while they are laid out.
  Allocation arena_;
  std::int64_t arena_bytes_ = 0;
  std::vector<bool> is_free_;
  bool is_laid_out_ = false;
};

/// A slot's constant in the plan's memory space. Local.
Piece make_constant(const Plan& plan, int slot);

}  // namespace ostraka::detail::compiled
