#include "bucket.hpp"

#include <algorithm>
#include <numeric>

#include "sharding/balance.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka::detail::compiled {
namespace {

std::int64_t elements_on(const Sharding& sharding, int rank) {
  if (rank < 0) return 0;
  const Extents shape = sharding.local_shape(rank);
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

}  // namespace

std::optional<Bucket> Bucket::for_move(const Plan& plan, const Step& move) {
  const Slot& source = plan.slots[move.inputs[0]];
  Bucket bucket;
  bucket.type_ = source.type;
  for (int axis = 0; axis < plan.mesh.shape().axes(); ++axis) {
    const Placement& from = source.sharding.placements()[axis];
    const Placement& to = plan.slots[move.result].sharding.placements()[axis];
    if (from != to && !(from.is_partial() && to.is_replicate())) return {};
    bucket.axes_.push_back(to.is_replicate() ? from : Shard(0));
  }
  return bucket;
}

std::int64_t Bucket::bytes_of(const Slot& slot) {
  return most_elements(slot.sharding) * slot.type.bytes;
}

/// Each rank's part is its pieces one after another. All parts have room for the largest pieces.
Sharding Bucket::flat_sharding(const Plan& plan) const {
  const MeshShape& mesh = plan.mesh.shape();
  std::int64_t length = 0;
  for (const Step& move : moves) length += most_elements(plan.slots[move.result].sharding);
  for (int axis = 0; axis < mesh.axes(); ++axis) {
    if (axes_[axis].is_cut()) length *= mesh.size(axis);
  }
  return {mesh, {length}, axes_};
}

Step Bucket::pack(Plan& plan, std::vector<Step>& steps) const {
  if (moves.size() == 1) return moves.front();
  const Sharding flat = flat_sharding(plan);
  const int terms = plan.add_slot("bucket", flat, type_, Slot::Home::bucket);
  const int totals = plan.add_slot("bucket", without_partials(flat), type_, Slot::Home::bucket);
  std::int64_t offset = 0;
  const auto place = [&](int slot, int bucket) {
    plan.slots[slot].home = Slot::Home::window;
    plan.slots[slot].base = bucket;
    plan.slots[slot].offset = offset;
  };
  std::string cause;
  for (const Step& move : moves) {
    const Slot source = plan.slots[move.inputs[0]];
    const int window = plan.add_slot(source.label, source.sharding, type_);
    place(window, terms);
    place(move.result, totals);
    offset += elements_on(source.sharding, plan.mesh.rank());
    steps.push_back({Step::Kind::move, move.inputs, window, "bucket of " + move.cause});
    steps.back().is_store = true;
    cause += (cause.empty() ? "" : ", ") + move.cause;
  }
  return {Step::Kind::move, {terms}, totals, cause};
}

}  // namespace ostraka::detail::compiled
