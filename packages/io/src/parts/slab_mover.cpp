#include "parts/slab_mover.hpp"

#include <bit>

#include "parts/cuts.hpp"

namespace ostraka::detail {

SlabMover::SlabMover(const Tensor& tensor, const Layout& layout, bool loading)
    : tensor_(tensor),
      holders_(layout.holders),
      loading_(loading),
      group_(Group::along(tensor.mesh, ~holders_.kept)),
      takers_(group_.ranks.part(holders_.turn, holders_.parts)) {
  std::vector<std::int64_t> shape = tensor.sharding.global_shape();
  for (int dim = 0; dim < std::ssize(shape); ++dim) {
    if (is_kept(dim)) shape[dim] = tensor.piece.extents[dim];
  }
  // The terms that a load does not keep apart are copies.
  Cuts held(loading ? without_partials(tensor.sharding) : tensor.sharding, ~holders_.kept);
  for (std::size_t axis = 0; axis < held.sizes.size(); ++axis) {
    if (held.sizes[axis] == 1) held.placements[axis] = Replicate{};  // It may list global sizes.
  }
  held_ = held.of(shape);
  dealt_ = Cuts(layout.sharding, ~(only(std::popcount(holders_.kept)) - 1)).of(shape);
}

bool SlabMover::is_kept(int dim) const {
  return (state_of(tensor_.sharding).cutting_axes[dim] & holders_.kept) != 0;
}

void SlabMover::prepare(const Box& round, const Piece& held, const Piece& slab) {
  // Rounds that are tensors of their own can share a plan.
  const std::optional<Sharding> held_round = sharding_of_box(held_, round);
  const std::optional<Sharding> dealt_round = sharding_of_box(dealt_, round);
  const bool is_tensor = held_round && dealt_round;
  source_ = AnyShardedView({tensor_.label, tensor_.mesh, is_tensor ? *held_round : held_, held});
  target_ = AnyShardedView({tensor_.label, tensor_.mesh, is_tensor ? *dealt_round : dealt_, slab});
  if (loading_) std::swap(source_, target_);

  MoveForm form(tensor_of(source_), tensor_of(target_), {});
  form.from.ranks = loading_ ? takers_ : group_.ranks;
  form.to.ranks = loading_ ? group_.ranks : takers_;
  if (!is_for_one_round_ && move_->plan().form == form) return;
  const Panel panel{round};
  move_ = std::make_shared<Move>(std::move(form), false, is_tensor ? nullptr : &panel);
  is_for_one_round_ = !is_tensor;
}

void SlabMover::move() {
  move_->start({}, source_, target_, false);
  move_->wait();
}

}  // namespace ostraka::detail
