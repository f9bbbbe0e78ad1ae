#include <array>

#include "block.hpp"
#include "host_tiles.hpp"
#include "kernels/types/type_switch.hpp"
#include "nest/host_walk.hpp"
#include "simd/copy.hpp"
#include "tile_nest.hpp"

namespace ostraka::detail {
namespace {

/// Where a walk of the nest stands in any of the job's operands.
std::byte* address_at(const TileNest& nest, const HostWalk& walk, const TileOperand& operand) {
  std::byte* address = nest.origin(operand);
  for (int level = 0; level < nest.size(); ++level)
    address += walk.first(level) * nest.stride(nest[level], operand);
  return address;
}

/// The commonest reduction, a sum of two terms with contiguous rows, goes straight from memory to
/// memory. Its kernel writes the ends of a row twice, so the result must not be a term.
bool try_pair_sum(TileNest& nest) {
  const TileJob& job = nest.job();
  const ElementType type = job.result.type;
  const Loop& row = nest.at(0);
  if (job.terms.size() != 2 || job.combine.op != ReduceOp::sum || job.combine.scales() ||
      job.terms[0].type != type || job.terms[1].data == job.result.data ||
      !is_among(type, kinds::numbers) || row.extent * type.bytes < simd::burst_bytes ||
      !nest.has_contiguous_rows() || nest.stride(row, job.terms[1]) != type.bytes ||
      simd::bytes_to_burst(job.result.data) % (type.bytes / (holds_complex(type) ? 2 : 1)) != 0) {
    return false;
  }
  simd::SumKernel* const kernel = simd::copy_kernels().find_sum(type, job.streaming);
  for (int level = 0; level < std::min(nest.size(), 3); ++level)
    nest[level].block = nest[level].extent;
  HostWalk walk(nest);
  const auto plane_of = [&](const TileOperand& term) {
    Plane plane{nest.origin(job.result) + walk.offsets()[result_tensor],
                address_at(nest, walk, term), row.extent * type.bytes, nest.plane_loop(1),
                nest.plane_loop(2)};
    if (nest.size() > 1) plane.inner.from = nest.stride(nest[1], term);
    if (nest.size() > 2) plane.outer.from = nest.stride(nest[2], term);
    return plane;
  };
  do {
    kernel(plane_of(job.terms[0]), plane_of(job.terms[1]));
  } while (walk.next());
  return true;
}

/// Runs a job block by block. A block's rows are the loop along which the first term is read.
class BlockCombiner {
 public:
  explicit BlockCombiner(const TileJob& job) : job_(job) {
    const bool computes = job.terms.size() > 1 || job.combine.scales();
    const ElementType type = computes ? computed_as(job.terms[0].type) : job.result.type;
    widening_ = {job.terms[0].type, type};
    narrowing_ = {type, job.result.type};
    if (job.terms.size() > 1) combine_ = simd::find_combine(type, job.combine.op);
    if (job.combine.scales()) scale_ = simd::find_scale(type);
    widest_bytes_ = std::max({type.bytes, job.terms[0].type.bytes, job.result.type.bytes});
  }

  void run(TileNest& nest) {
    // Short blocks let the reads of one overlap the writes of the last.
    constexpr std::int64_t row_block_bytes = 2048, transposed_run = 64;
    const int fastest_read = nest.fastest_read();
    const bool transposes = fastest_read != 0;
    while (nest.size() < 2) nest.add({});
    // Blocks follow each other along the first term's rows.
    if (transposes) std::rotate(nest.begin(), &nest[fastest_read], &nest[fastest_read] + 1);
    lanes_at_ = transposes ? 1 : 0;
    Loop &lanes = nest[lanes_at_], &rows = nest[1 - lanes_at_];
    const bool is_contiguous = lanes.stride[first_term] == job_.terms[0].type.bytes;
    const std::int64_t capacity =
        (transposes || !is_contiguous ? BlockBuffer::capacity : row_block_bytes) / widest_bytes_;
    lanes.block = std::min(
        lanes.extent, transposes ? std::max(transposed_run, capacity / rows.extent) : capacity);
    rows.block = capacity / lanes.block;

    HostWalk walk(nest), ahead(nest);
    bool has_more = ahead.next() && (transposes || ahead.next());
    do {
      if (has_more) {
        for (const TileOperand& term : job_.terms) prefetch_block(block_of(nest, ahead, term));
        has_more = ahead.next();
      }
      run_block(nest, walk);
    } while (walk.next());
  }

 private:
  Block block_of(const TileNest& nest, const HostWalk& walk, const TileOperand& operand) const {
    return {address_at(nest, walk, operand), operand.type.bytes,
            walk.extent(lanes_at_),          nest.stride(nest[lanes_at_], operand),
            walk.extent(1 - lanes_at_),      nest.stride(nest[1 - lanes_at_], operand)};
  }

  void run_block(const TileNest& nest, const HostWalk& walk) {
    const Block result = block_of(nest, walk, job_.result);
    const bool in_place = !job_.streaming && narrowing_.kernel == nullptr && result.is_dense() &&
                          job_.terms.back().data != job_.result.data;
    const auto read = [&](const TileOperand& term, std::byte* buffer) -> const std::byte* {
      const Block block = block_of(nest, walk, term);
      if (widening_.kernel == nullptr && block.is_dense()) return block.data;
      read_block(buffer, block, widening_, spare_);
      return buffer;
    };
    // Each step writes the buffer that the one before did not; the last may write the result.
    std::size_t steps_left = job_.terms.size() - (scale_ != nullptr ? 0 : 1);
    const auto place = [&] {
      return steps_left == 0 && in_place ? result.data : partial_[steps_left % 2].data;
    };
    const std::byte* values = read(job_.terms[0], place());
    const auto apply = [&](auto kernel, const auto&... arguments) {
      --steps_left;
      kernel(place(), values, arguments...);
      values = place();
    };
    for (const TileOperand& term : job_.terms.subspan(1))
      apply(combine_, read(term, term_.data), result.elements());
    if (scale_ != nullptr) apply(scale_, result.elements(), job_.combine);
    if (values != result.data) write_block(result, values, narrowing_, spare_, job_.streaming);
  }

  const TileJob& job_;
  Conversion widening_, narrowing_;
  simd::CombineKernel* combine_ = nullptr;
  simd::ScaleKernel* scale_ = nullptr;
  std::int64_t widest_bytes_;
  int lanes_at_ = 0;
  BlockBuffer partial_[2], term_, spare_;
};

}  // namespace

void combine_on_host(const TileJob& job, const Window& part) {
  BlockCombiner combiner(job);
  for_each_nest(job, part, [&](TileNest& nest) {
    if (!try_pair_sum(nest)) combiner.run(nest);
  });
}

}  // namespace ostraka::detail
