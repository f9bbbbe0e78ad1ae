#include <bit>
#include <cstring>
#include <ostraka/view/transform_reduce.hpp>

#include "view/describe.hpp"
#include "view/rows/row_exchange.hpp"

namespace ostraka::detail {
namespace {

bool holds_first_copy(const AnyShardedView& view) {
  const std::vector<Placement>& placements = view.sharding().placements();
  for (int axis = 0; axis < std::ssize(placements); ++axis) {
    if (placements[axis].is_replicate() && view.mesh().coordinate(axis) != 0) return false;
  }
  return true;
}

/// Recursive doubling, in which both partners join in one order. The ranks beyond a power of two
/// first hand their totals to others, and hear from those at the end.
void join_ranks(const Mesh& mesh, const OwnReduction& reduction, std::byte* total,
                std::byte* other) {
  RowExchange exchange(RowGroup(mesh), "transform_reduce", false, false);
  const Kokkos::DefaultHostExecutionSpace exec;
  const auto pass = [&](int destination, int source) {
    exchange.connect(destination, source);
    exchange.send(exec, RowArray::dense(total, 1, reduction.bytes),
                  RowArray::dense(other, 1, reduction.bytes));
  };
  const int me = mesh.rank(), inner = static_cast<int>(std::bit_floor(unsigned(mesh.size())));
  if (me >= inner) {
    pass(me - inner, -1);
    pass(-1, me - inner);
    std::memcpy(total, other, reduction.bytes);
    return;
  }
  const bool has_outer = me + inner < mesh.size();
  if (has_outer) {
    pass(-1, me + inner);
    reduction.join(total, other);
  }
  for (int span = 1; span < inner; span *= 2) {
    pass(me ^ span, me ^ span);
    if ((me & span) != 0) std::swap_ranges(total, total + reduction.bytes, other);
    reduction.join(total, other);
  }
  if (has_outer) pass(me + inner, -1);
}

}  // namespace

void reduce_over_mesh(const AnyShardedView& view, const OwnReduction& reduction, std::int64_t items,
                      std::byte* total) {
  constexpr std::int64_t most_partials = 1 << 16;
  static auto* const scratch = new ScratchBuffer(memory_of<PinnedSpace>(), "ostraka::totals");
  if (!view.mesh().contains_me()) return;
  const Fingerprint call = fingerprint_of(view) + "transform_reduce";
  collectively(view.mesh(), call, [&] {
    const std::int64_t room =
        std::max<std::int64_t>(1, device_fold_scratch_bytes / reduction.bytes);
    const std::int64_t count = holds_first_copy(view) ? std::min({items, most_partials, room}) : 0;
    std::byte* const partials = scratch->reserve((count + 1) * reduction.bytes);
    if (count > 0) reduction.compute(partials, count);
    for (std::int64_t k = 0; k < count; ++k) reduction.join(total, partials + k * reduction.bytes);
    if (view.mesh().size() > 1) join_ranks(view.mesh(), reduction, total, partials);
  });
}

}  // namespace ostraka::detail
