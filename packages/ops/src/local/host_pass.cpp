#include "host_pass.hpp"

#include <algorithm>
#include <limits>
#include <ostraka/view/build_info.hpp>
#include <utility>

#include "box_walk.hpp"

namespace ostraka::detail::local {
namespace {

constexpr double least_streamed_bytes = 8 << 20;
/// The part of the largest tensor that one call of a kernel covers.
constexpr std::int64_t plane_bytes = 64 << 10;
/// The side of a tile when tensors disagree on their fastest loop.
constexpr std::int64_t tile_side = 32;

/// Roughly the cycles that an iteration takes if this loop is the vectorised one.
double cost_as_lanes(const Loop& loop, const Nest& nest, double terms) {
  const auto adjoins = [&](const Loop& rows) { return sums_adjoin(loop, rows, nest.has_b); };
  if (terms == double(loop.extent) && std::ranges::any_of(nest, adjoins)) return 0;
  const auto extent = double(loop.extent);
  const auto width = 32 / bytes_of(nest.number);
  double cost = (loop.summed() ? 10 : 4) / extent + 2 * double(loop.extent % width) / extent;
  if (loop.distance(tensor_a) > 1 || loop.distance(tensor_b) > 1) cost += nest.has_b ? 2 : 1;
  if (loop.distance(tensor_c) > 1) cost += 2 / terms;
  return cost;
}

/// Removes the loop of least cost, if any cost is finite.
template <class Cost>
Loop take_cheapest(Nest& nest, Cost cost) {
  Loop* cheapest = nullptr;
  double least = std::numeric_limits<double>::infinity();
  for (Loop& loop : nest) {
    if (const double price = cost(loop); price < least) {
      least = price;
      cheapest = &loop;
    }
  }
  return cheapest != nullptr ? nest.take(cheapest) : Loop();
}

/// The tensor whose memory order the other loops follow: the largest of those that the lanes walk
/// across, so that the rest of each line is used soon, or else the largest.
Tensor guiding_tensor(const Nest& nest, const Loop& lanes) {
  const Tensor largest = nest.largest_tensor();
  if (lanes.distance(largest) > 1) return largest;
  for (const Tensor tensor : all_tensors) {
    if (lanes.distance(tensor) > 1 && nest.elements(tensor) > tile_side) return tensor;
  }
  return largest;
}

Access access_along(const Loop& lanes, bool has_b) {
  if (!has_b) return lanes.stride[tensor_a] == 1 ? Access::contiguous_alone : Access::strided_alone;
  if (lanes.stride[tensor_a] != 1) return Access::strided_pair;
  if (lanes.stride[tensor_b] == 0) return Access::contiguous_scaled;
  return lanes.stride[tensor_b] == 1 ? Access::contiguous_pair : Access::strided_pair;
}

void choose_blocks(Loop& lanes, Loop& terms, Loop& rows, Tensor guide, std::int64_t bytes) {
  const std::int64_t plane = plane_bytes / bytes;
  const auto is_finer = [&](const Loop& loop) {
    return loop.moves(guide) && loop.distance(guide) < lanes.distance(guide);
  };
  std::int64_t most_lanes = plane;
  if (is_finer(rows) || is_finer(terms)) {  // The lanes' lines must stay in the nearest cache.
    most_lanes =
        std::max(plane / 4 / lanes.distance(guide) / tile_side, std::int64_t{1}) * tile_side;
  }
  // A few rows are read in one go, and need no cache.
  if (is_finer(rows) && terms.extent == 1 && rows.extent * bytes <= 64) most_lanes = plane;
  // Rows of terms are read side by side, and a prefetcher follows only a few.
  if (!lanes.summed() && terms.extent > 8) most_lanes = std::min(most_lanes, plane / 8);
  lanes.block = std::min(lanes.extent, most_lanes);
  terms.block = even_part(terms.extent, std::max<std::int64_t>(plane / lanes.block, 8));
  rows.block = even_part(rows.extent, plane / (lanes.block * terms.block));
  // Kernels that work across rows want whole vectors of them.
  if (is_finer(rows) || rows.block > tile_side) {
    rows.block = std::min(rows.extent, parts_of(rows.block, tile_side) * tile_side);
  }
}

/// Cuts an interleaved batch so that all the elements of a slab stay in the cache.
void choose_slabs(Loop& lanes, Loop& terms, Loop& rows, const Nest& nest) {
  constexpr double slab_bytes = 256 << 10;
  const double elements =
      nest.elements(tensor_a) + nest.elements(tensor_b) + nest.elements(tensor_c);
  const double share = slab_bytes / (elements * double(bytes_of(nest.number)));
  const auto tiles = std::int64_t(std::min(share, 1.0) * double(lanes.extent)) / tile_side;
  lanes.block = std::min(lanes.extent, std::max<std::int64_t>(tiles, 1) * tile_side);
  terms.block = std::max<std::int64_t>(terms.extent, 1);
  rows.block = rows.extent;
}

}  // namespace

bool is_interleaved_batch(const Nest& nest, const Loop& loop) {
  constexpr double most_for_each = 1024;
  const double elements =
      nest.elements(tensor_a) + nest.elements(tensor_b) + nest.elements(tensor_c);
  const double reuse = nest.iterations() / elements;
  return loop.stride == std::array<std::int64_t, 3>{1, 1, 1} && loop.extent >= tile_side &&
         elements <= most_for_each * double(loop.extent) && reuse > 0.5 && reuse <= 8;
}

const HostKernels& host_kernels() {
  static const HostKernels& chosen =
      build_info().instruction_set != "portable" && avx2_kernels() != nullptr ? *avx2_kernels()
                                                                              : generic_kernels();
  return chosen;
}

bool outgrows_cache(const Nest& nest) {
  return nest.elements(tensor_c) * double(bytes_of(nest.number)) >= least_streamed_bytes;
}

HostPass::HostPass(const Nest& nest, bool may_stream) : nest_(nest) {
  constexpr double never = std::numeric_limits<double>::infinity();
  Nest rest = nest;
  const double all_terms = std::max(nest.iterations() / nest.elements(tensor_c), 1.0);
  Loop lanes = take_cheapest(rest, [&](const Loop& loop) {
    return loop.extent == 0 ? never : cost_as_lanes(loop, nest, all_terms);
  });

  const Tensor guide = guiding_tensor(nest, lanes);
  const auto remoteness = [&](const Loop& loop) {
    return loop.moves(guide) ? double(loop.distance(guide)) : 1e19 / double(loop.extent + 1);
  };
  Loop terms =
      take_cheapest(rest, [&](const Loop& x) { return x.summed() ? remoteness(x) : never; });
  Loop rows =
      take_cheapest(rest, [&](const Loop& x) { return x.summed() ? never : remoteness(x); });
  const bool in_slabs = is_interleaved_batch(nest, lanes);
  choose_blocks(lanes, terms, rows, guide, bytes_of(nest.number));
  if (in_slabs) choose_slabs(lanes, terms, rows, nest);
  rest.sort_by(remoteness);

  nest_.size = 0;
  for (const Loop& loop : {terms, rows}) nest_.add(loop);
  for (const Loop& loop : rest) nest_.add(loop).block = 1;
  lanes_at_ = in_slabs ? nest_.size : 0;
  nest_.add(lanes);
  std::rotate(nest_.begin() + lanes_at_, nest_.end() - 1, nest_.end());
  swapped_ = nest.has_b && !lanes.moves(tensor_a);
  if (swapped_) nest_.swap_inputs();

  const bool written_once = double(terms.block) >= all_terms;
  const bool writes_rows = written_once && lanes.stride[tensor_c] == 1;
  streaming_ = may_stream && writes_rows && lanes.extent * bytes_of(nest.number) >= 64;
  access_ = access_along(nest_.loops[lanes_at_], nest.has_b);
  const bool reads_columns = terms.extent == 1 && rows.stride[tensor_a] == 1;
  if (access_ == Access::strided_alone && writes_rows && reads_columns)
    access_ = Access::transposed;
  kernel_ = host_kernels().find_plane(nest.number, access_, lanes.summed());
}

void HostPass::run(Arguments arguments, std::int64_t first_task, std::int64_t tasks) const {
  if (swapped_) std::swap(arguments.a, arguments.b);
  const int terms_at = lanes_at_ == 0 ? 1 : 0, rows_at = terms_at + 1;
  Plane plane{nest_.loops[lanes_at_], nest_.loops[terms_at], nest_.loops[rows_at], nest_.conjugate,
              streaming_};
  for (BoxWalk walk(nest_, first_task); tasks > 0; --tasks, walk.next_result()) {
    Arguments box = arguments;
    do {
      plane.lanes.extent = walk.extent(lanes_at_);
      plane.terms.extent = walk.extent(terms_at);
      plane.rows.extent = walk.extent(rows_at);
      kernel_(plane, box.moved_by(walk.offsets(), nest_.number));
      box.beta = Coefficient::of(1);
    } while (walk.next_terms());
  }
  if (streaming_) host_kernels().finish_streaming();
}

std::string HostPass::describe() const {
  const bool strided = access_ == Access::strided_alone || access_ == Access::strided_pair;
  const char* manner = access_ == Access::transposed ? "transposed"
                       : strided                     ? "strided"
                                                     : "contiguous";
  return std::string(host_kernels().name) + ", " + manner + " " +
         (nest_.loops[lanes_at_].summed() ? "sums" : "rows") + " of " +
         std::to_string(nest_.loops[lanes_at_].extent) + (streaming_ ? ", streaming stores" : "");
}

}  // namespace ostraka::detail::local
