#include "plan.hpp"

#include <algorithm>

namespace ostraka::detail::compiled {

int Plan::add_slot(std::string label, Sharding sharding, ElementType type, Slot::Home home) {
  const int id = static_cast<int>(slots.size());
  slots.push_back({std::move(label), std::move(sharding), type, home, id});
  return id;
}

Tensor Plan::blank(int slot) const {
  return blank_tensor(*this, slots[slot].label, slots[slot].sharding, slots[slot].type);
}

Tensor blank_tensor(const Plan& plan, const std::string& label, const Sharding& sharding,
                    ElementType type) {
  Tensor tensor{label, plan.mesh, sharding, {}};
  Piece& piece = tensor.piece;
  const int dims = sharding.dims();
  const Order order = plan.memory->defaults_to_left ? Order::left(dims) : Order::right(dims);
  static_cast<Form&>(piece) = {type, dims, plan.memory, false, false, order};
  if (plan.mesh.contains_me()) {
    std::ranges::copy(sharding.local_shape(plan.mesh.rank()), piece.extents.begin());
  }
  piece.strides = dense_strides(order, piece.extents);
  return tensor;
}

BlankCall::BlankCall(const Plan& plan, const Operation& operation, const std::vector<int>& inputs)
    : operation_(operation) {
  for (const int slot : inputs) views_.emplace_back(plan.blank(slot));
  for (const AnyShardedView& view : views_) pointers_.push_back(&view);
}

}  // namespace ostraka::detail::compiled
