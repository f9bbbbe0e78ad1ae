#include <numeric>

#include "ops/refit.hpp"
#include "storage.hpp"

namespace ostraka::detail::compiled {

// A move on a mesh of this rank alone converts the numbers, and takes them to a device.
Piece make_constant(const Plan& plan, int slot) {
  const Slot& facts = plan.slots[slot];
  const bool is_identity = facts.constant == GraphNode::Kind::identity_matrix;
  const Extents& shape = facts.sharding.global_shape();
  const bool counts = facts.constant == GraphNode::Kind::arange;
  const Extents stored = is_identity || counts ? shape : Extents(shape.size(), 1);
  const Mesh alone = single_rank_mesh(plan.mesh, plan.mesh.rank());

  const AnyShardedView numbers("ostraka::constant", alone, stored, "R",
                               element_type_of<std::int64_t>, {Space::host});
  auto* const first = static_cast<std::int64_t*>(numbers.data());
  if (facts.constant == GraphNode::Kind::ones) *first = 1;
  for (std::int64_t i = 0; is_identity && i < shape[0]; ++i) first[i * (shape[0] + 1)] = 1;
  if (counts) std::iota(first, first + shape[0], std::int64_t{0});

  Piece piece = plan.blank(slot).piece;
  const AnyShardedView converted =
      allocate("ostraka::constant", alone, stored, "R", piece, Contents::uninitialized);
  move_unchecked({}, numbers, converted);
  piece.data = tensor_of(converted).piece.data;
  piece.owner = tensor_of(converted).piece.owner;
  piece.read_only = true;
  if (stored != shape) {
    piece.strided = true;
    piece.strides = {};
  }
  return piece;
}

}  // namespace ostraka::detail::compiled
