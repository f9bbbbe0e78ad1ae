#include "view/copier.hpp"

#include "kernels/copy/tile_queue.hpp"

namespace ostraka::detail {

Copier::Copier(Space space) {
  tile_.segments.reserve(max_dims);
  if (is_on_device(space)) TileQueue::prepare_device_tables();
}

void Copier::copy(const Execution& exec, const Piece& to, const Piece& from) {
  run(exec, to, &from, ReduceOp::sum);
}

void Copier::fill_with_identity(const Execution& exec, const Piece& to, ReduceOp op) {
  run(exec, to, nullptr, op);
}

void Copier::run(const Execution& exec, const Piece& to, const Piece* from, ReduceOp op) {
  if (to.elements() == 0) return;
  const Piece& source = from != nullptr ? *from : to;
  tile_.dims = to.dims;
  tile_.extents = to.extents;
  tile_.segments.clear();
  for (int dim = 0; dim < to.dims; ++dim) {
    const std::int64_t length = source.extents[dim];
    tile_.segments.push_back(
        {.length = length, .count = to.extents[dim] / length, .target_stride = length});
    tile_.first_segment[dim + 1] = dim + 1;
  }
  const TileOperand term{source.data, to.type, Side::source, source.strides};
  const bool on_device = is_on_device(to.memory->space);
  TileQueue queue;
  queue.open(exec, on_device, !on_device);
  queue.run(on_device, {tile_,
                        Window{{}, to.extents},
                        TileOperand{to.data, to.type, Side::target, to.strides},
                        {&term, from != nullptr ? 1U : 0U},
                        {op},
                        to.elements() * to.type.bytes >= least_streamed_bytes});
  if (on_device && exec.device != nullptr) return queue.leave_to_instance();
  queue.flush();
}

}  // namespace ostraka::detail
