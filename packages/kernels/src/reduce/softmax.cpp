#include "kernels/reduce/softmax.hpp"

#include "device_softmax.hpp"
#include "kernels/map/formula.hpp"
#include "kernels/simd/instruction_set.hpp"
#include "map/staging.hpp"
#include "map/tiling.hpp"
#include "nest/host_walk.hpp"
#include "simd/softmax.hpp"

namespace ostraka::detail {

bool try_softmax(const Launcher& launcher, SoftmaxKind kind, std::span<const PassArray> operands,
                 const PassArray& result, int dim, const Blend& blend) {
  const ElementType type = computed_as(result.tensor.type);
  const int arity = kind.backward ? 2 : 1;
  const TypedFormula signature{arity, {type, type, type}};
  Pass pass = make_pass(signature, operands, result);
  pass.blend = blend;
  if (pass.nest.steps() == 0) return true;
  Nest& nest = pass.nest;
  const Loop row = nest.take(&nest[nest.size() - 1 - dim]);
  nest.merge();
  nest.sort_by([](const Loop& loop) { return loop.remoteness(1); });
  if (nest.size() == 0) nest.add({});
  if (launcher.on_device()) return try_device_softmax(launcher, kind, pass, row);

  // Vectors run along the dim if it is the fastest and fills them, and otherwise across it.
  const bool is_fastest = row.remoteness(1) < nest[0].remoteness(1);
  const int other_at = choose_partner(nest, row);
  Loop& other = nest[other_at];
  const bool along = (is_fastest || other.extent < 16) && row.extent >= 32;
  const Loop &lanes = along ? row : other, &rows = along ? other : row;
  bool in_place[max_tensors] = {}, buffered = !blend.is_plain();
  for (int tensor = 0; tensor <= arity; ++tensor) {
    in_place[tensor] = pass.tensors[tensor].type == type && lanes.stride[tensor] == 1;
    buffered = buffered || !in_place[tensor];
  }
  const std::int64_t fitting = BlockBuffer::capacity / type.bytes / row.extent;
  const bool crosses = row.remoteness(result_tensor) > other.remoteness(result_tensor);
  if (buffered &&
      fitting < (along && is_fastest && !crosses ? 1 : std::min<std::int64_t>(other.extent, 16)))
    return false;
  other.block =
      along ? std::max<std::int64_t>(fitting, 1)
            : std::min(buffered || fitting >= 256 ? fitting / 16 * 16 : simd::most_softmax_columns,
                       simd::most_softmax_columns);
  other.block = std::max(other.block, std::min<std::int64_t>(other.extent, along ? 1 : 16));

  const double bytes = nest.steps() * double(row.extent * type.bytes);
  const auto is_result = [&](const PassArray& x) { return x.tensor.data == result.tensor.data; };
  const bool streams = along && fitting > 0 && bytes >= least_streamed_bytes &&
                       std::ranges::none_of(operands, is_result);
  const bool writes_in_place = in_place[result_tensor] && blend.is_plain() && !streams;
  simd::SoftmaxKernel* const kernel = simd::find_softmax(type, kind, along);
  const auto work = [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
    Staging staging(pass, in_place);
    for (HostWalk walk(nest, first); first < last; ++first, walk.next()) {
      const std::int64_t count = walk.extent(other_at);
      const BoxShape box{walk.offsets(), lanes, along ? row.extent : count, rows,
                         along ? count : row.extent};
      const ValueRows x = staging.read(1, box), y = kind.backward ? staging.read(2, box) : x;
      const ValueRows to =
          writes_in_place ? staging.where_it_lies(result_tensor, box) : staging.result_buffer(box);
      kernel({box.lanes, box.rows, to.data, to.stride, {x.data, y.data}, {x.stride, y.stride}});
      if (!writes_in_place) staging.write(box, to.data, streams);
    }
    if (streams) finish_streaming();
  };
  launcher.share("ostraka::pass", count_boxes(nest), launcher.threads_for(2 * bytes), work);
  return true;
}

}  // namespace ostraka::detail
