#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "../nest.hpp"
#include "element_loops.hpp"
#include "instruction_set.hpp"
#include "jobs.hpp"
#include "outer_loops.hpp"
#include "streaming_sum.hpp"
#include "transpose_blocks.hpp"

// Arithmetic goes block by block through buffers in the first-level cache. The copy kernels deal
// with strides, transposes and streaming, so the arithmetic sees only contiguous elements.

namespace ostraka::detail {
namespace {

constexpr std::int64_t buffer_bytes = 8192;
/// Short blocks let the reads of one overlap the writes of the last.
constexpr std::int64_t row_block_bytes = 2048;
constexpr std::int64_t transposed_run = 64;

/// What a job does to each block. Steps that it does not need are null.
struct Steps {
  ConvertKernel widen = nullptr;
  CombineKernel combine = nullptr;
  ScaleKernel scale = nullptr;
  ConvertKernel convert = nullptr;
  std::int64_t widest_bytes = 0;
};

Steps choose_steps(const TileJob& job) {
  Steps steps;
  ElementType type = job.terms[0].type;
  if (job.terms.size() > 1 || job.combine.scales()) {
    if (type.kind == ElementKind::float16 || type.kind == ElementKind::bfloat16) {
      steps.widen = find_convert_kernel(type.kind, ElementKind::float32);
      type = element_type_of<float>;
    }
    if (job.terms.size() > 1) steps.combine = find_combine_kernel(type.kind, job.combine.op);
    if (job.combine.scales()) steps.scale = find_scale_kernel(type.kind);
  }
  if (type != job.result.type) steps.convert = find_convert_kernel(type.kind, job.result.type.kind);
  steps.widest_bytes = std::max(type.bytes, job.result.type.bytes);
  return steps;
}

bool is_dense(const Plane& block, std::int64_t Axis::*side) {
  return (block.inner.extent == 1 || block.inner.*side == block.bytes) &&
         (block.outer.extent == 1 || block.outer.*side == block.inner.extent * block.bytes);
}

/// Copies a block of single elements with the kernel that suits its strides.
void copy_block(const Plane& block, bool streaming) {
  const InstructionSet& set = instructions();
  const PlaneKernel copy = streaming ? set.copy_streaming : set.copy;
  if (block.inner.to == block.bytes && block.inner.from == block.bytes) {
    return copy({block.to, block.from, block.inner.extent * block.bytes, block.outer, single_step});
  }
  (block.outer.from == block.bytes ? set.transpose : copy)(block);
}

/// Runs a nest whose planes are its first loop and the loop `across`.
class BlockPipeline {
 public:
  BlockPipeline(const Nest& nest, const Steps& steps, int across)
      : nest_(nest), job_(nest.job()), steps_(steps), across_(across), loops_(nest, 1, across) {}

  void run(bool transposes) {
    const std::int64_t inner = axis_at(nest_, 0).extent;
    const std::int64_t outer = axis_at(nest_, across_).extent;
    const std::int64_t capacity =
        (transposes ? buffer_bytes : row_block_bytes) / steps_.widest_bytes;
    run_ = std::min(inner, transposes ? std::max(transposed_run, capacity / outer) : capacity);
    width_ = capacity / run_;
    do {
      // Blocks follow each other along the first term's rows.
      if (transposes) {
        for (inner_ = 0; inner_ < inner; inner_ += run_) {
          for (outer_ = 0; outer_ < outer; outer_ += width_) run_block();
        }
      } else {
        for (outer_ = 0; outer_ < outer; outer_ += width_) {
          for (inner_ = 0; inner_ < inner; inner_ += run_) run_block();
        }
      }
    } while (loops_.advance());
  }

 private:
  using Buffer = std::array<std::byte, buffer_bytes>;

  /// The current block of an operand, as a copy from it to a dense buffer yet to be named.
  Plane block_of(const Operand& operand) const {
    const Plane whole{nullptr, nest_.origin(operand) + loops_.offset(operand), operand.type.bytes,
                      axis_at(nest_, 0, operand), axis_at(nest_, across_, operand)};
    const std::int64_t run = std::min(run_, whole.inner.extent - inner_);
    const std::int64_t width = std::min(width_, whole.outer.extent - outer_);
    return {nullptr,
            whole.from + inner_ * whole.inner.from + outer_ * whole.outer.from,
            whole.bytes,
            {run, whole.bytes, whole.inner.from},
            {width, run * whole.bytes, whole.outer.from}};
  }

  /// A term's block as contiguous values, which lie in `buffer` unless they can stay in place.
  const std::byte* read(const Operand& term, Buffer& buffer, std::int64_t count) {
    Plane block = block_of(term);
    const std::byte* values = block.from;
    if (is_dense(block, &Axis::from)) {
      const std::int64_t bytes = count * block.bytes;
      for (std::int64_t b = 0; b < bytes && job_.streaming; b += line_bytes)
        prefetch_line(values + bytes + b);
    } else {
      block.to = steps_.widen != nullptr ? narrow_.data() : buffer.data();
      copy_block(block, false);
      values = block.to;
    }
    if (steps_.widen == nullptr) return values;
    steps_.widen(buffer.data(), values, count);
    return buffer.data();
  }

  void run_block() {
    Plane result = block_of(job_.result);
    result.to = job_.result.data + (result.from - job_.result.data);
    std::swap(result.inner.to, result.inner.from);
    std::swap(result.outer.to, result.outer.from);
    const std::int64_t count = result.inner.extent * result.outer.extent;
    const bool in_place = !job_.streaming && is_dense(result, &Axis::to);

    // Each step writes the buffer that the one before did not; the last may write the result.
    std::size_t steps_left = job_.terms.size() - 1 + (steps_.scale != nullptr ? 1 : 0) +
                             (steps_.convert != nullptr ? 1 : 0);
    const std::byte* values = read(job_.terms[0], partial_[steps_left % 2], count);
    const auto apply = [&](auto kernel, auto... arguments) {
      std::byte* to = --steps_left == 0 && in_place ? result.to : partial_[steps_left % 2].data();
      kernel(to, values, arguments...);
      values = to;
    };
    for (const Operand& term : job_.terms.subspan(1)) {
      apply(steps_.combine, read(term, term_, count), count);
    }
    if (steps_.scale != nullptr) apply(steps_.scale, count, job_.combine);
    if (steps_.convert != nullptr) apply(steps_.convert, count);
    if (values == result.to) return;
    result.from = values;
    copy_block(result, job_.streaming);
  }

  const Nest& nest_;
  const TileJob& job_;
  const Steps& steps_;
  int across_;
  OuterLoops loops_;
  std::int64_t run_ = 0;
  std::int64_t width_ = 0;
  std::int64_t inner_ = 0;
  std::int64_t outer_ = 0;
  alignas(line_bytes) std::array<Buffer, 2> partial_;
  Buffer term_;
  Buffer narrow_;
};

}  // namespace

void compute_on_host(const TileJob& job, const Window& part) {
  const Steps steps = choose_steps(job);
  for_each_nest(job, part, [&](const Nest& nest) {
    if (try_streaming_sum(nest)) return;
    const int fastest_read = nest.fastest_read();
    BlockPipeline(nest, steps, std::max(fastest_read, 1)).run(fastest_read != 0);
  });
}

}  // namespace ostraka::detail
