#include "position_passes.hpp"

namespace ostraka::detail {

PositionPasses::PositionPasses(const Sharding& sharding, int rank,
                               std::vector<std::int64_t> weights)
    : weights_(std::move(weights)) {
  for (int dim = 0; dim < sharding.dims(); ++dim) runs_.push_back(sharding.runs(rank, dim));
  if (!weights_.empty()) return;
  weights_.assign(sharding.dims(), 1);
  for (int dim = sharding.dims() - 1; dim > 0 && sharding.elements() > 0; --dim) {
    weights_[dim - 1] = weights_[dim] * sharding.global_shape()[dim];
  }
}

void PositionPasses::run(const Launcher& launcher, const Pass& pass, int tensor,
                         std::int64_t offset) const {
  if (pass.nest.steps() == 0) return;
  Pass bare = pass;
  bare.nest = {};
  run_from(launcher, pass.nest, bare, tensor, 0, offset);
}

void PositionPasses::run_from(const Launcher& launcher, const Nest& dims, Pass pass, int tensor,
                              int level, std::int64_t offset) const {
  if (level == dims.size()) {
    pass.tensors[tensor].constant = constant_of(Number::of(offset), type_of<std::int64_t>);
    return run_pass(launcher, pass);
  }
  const int dim = dims.size() - 1 - level;
  const Offsets& strides = dims[level].stride;
  for (const Run& run : runs_[dim]) {
    Pass part = pass;
    part.nest.add({run.length, strides}).stride[tensor] = weights_[dim];
    Loop& blocks = part.nest.add({run.count});
    blocks.stride.add(strides, run.length);
    blocks.stride[tensor] = weights_[dim] * run.stride;
    run_from(launcher, dims, part, tensor, level + 1, offset + run.start * weights_[dim]);
    for (int other = 0; other < max_tensors; ++other) {
      PassTensor& moved = pass.tensors[other];
      if (moved.data != nullptr)
        moved.data += run.length * run.count * strides[other] * moved.type.bytes;
    }
  }
}

}  // namespace ostraka::detail
