#include "kernels/reduce/row_pass.hpp"

#include "device_row_pass.hpp"
#include "map/staging.hpp"
#include "map/tiling.hpp"
#include "nest/host_walk.hpp"
#include "simd/row_programs.hpp"

namespace ostraka::detail {
namespace {

/// Boxes hold as much of a few neighbouring rows as fits a buffer.
class HostRows {
 public:
  HostRows(const RowPass& rows, const Pass& pass)
      : rows_(rows),
        pass_(pass),
        kernels_(simd::find_row_program(rows.program, pass.formula->types[1])) {
    for (const Loop& loop : pass.nest) (loop.role == LoopRole::k ? along_ : across_).add(loop);
    for (Nest* nest : {&along_, &across_}) {
      if (nest->size() == 0) nest->add({});
    }
    const std::int64_t room = BlockBuffer::capacity / pass.formula->types[1].bytes;
    const bool is_fastest = pass.nest.at(0).role == LoopRole::k;
    along_[0].block = std::clamp<std::int64_t>(along_[0].extent, 1, is_fastest ? room : room / 16);
    across_[0].block = std::min(room / along_[0].block, most_rows);
    for (int tensor = 0; tensor <= pass.formula->arity; ++tensor) {
      in_place_[tensor] = is_usable_as_it_is(pass, tensor) && along_[0].stride[tensor] == 1;
    }
  }

  std::int64_t groups() const { return count_boxes(across_); }

  void run(std::int64_t first, std::int64_t last) const {
    Staging staging(pass_, in_place_);
    simd::RowState states[most_rows];
    for (HostWalk group(across_, first); first < last; ++first, group.next()) {
      const std::int64_t count = group.extent(0);
      std::fill_n(states, count, simd::RowState{{along_.steps(), rows_.eps}});
      for (int fold = 0; fold < kernels_.folds; ++fold) {
        if ((rows_.skipped_folds >> fold & 1U) == 0) sweep(staging, group, fold, states);
      }
      if (kernels_.summary == nullptr) sweep(staging, group, kernels_.folds, states);
      for (std::int64_t row = 0; row < count && kernels_.summary != nullptr; ++row) {
        reinterpret_cast<double*>(
            pass_.tensors[result_tensor]
                .data)[group.offsets()[result_tensor] + row * across_[0].stride[result_tensor]] =
            kernels_.summary(states[row]);
      }
    }
  }

 private:
  static constexpr std::int64_t most_rows = 128;

  /// The step after the last fold writes.
  void sweep(Staging& staging, const HostWalk& group, int step, simd::RowState* states) const {
    if (along_.steps() == 0) return;
    const std::int64_t boxes = count_boxes(along_);
    HostWalk walk(along_, 0, group.offsets());
    for (std::int64_t number = 0; number < boxes; ++number, walk.next()) {
      const BoxShape shape{walk.offsets(), along_[0], walk.extent(0), across_[0], group.extent(0)};
      simd::RowBox box{shape.lanes, shape.rows, states, number == 0, number + 1 == boxes};
      for (int k = 0; k < pass_.formula->arity; ++k) {
        const ValueRows values = staging.read(k + 1, shape);
        box.operands[k] = values.data;
        box.operand_strides[k] = values.stride;
      }
      const bool writes = step == kernels_.folds, is_direct = in_place_[result_tensor];
      if (writes) {
        const ValueRows to =
            is_direct ? staging.where_it_lies(result_tensor, shape) : staging.result_buffer(shape);
        box.result = to.data;
        box.result_stride = to.stride;
      }
      kernels_.steps[step](box);
      if (writes && !is_direct) staging.write(shape, box.result, false);
    }
  }

  const RowPass& rows_;
  const Pass& pass_;
  simd::RowProgramKernels kernels_;
  Nest along_, across_;
  bool in_place_[max_tensors] = {};
};

}  // namespace

void run_row_pass(const Launcher& launcher, const RowPass& rows,
                  std::span<const PassArray> operands, const PassArray& result) {
  const ElementType type = computed_as(operands[0].tensor.type);
  const bool writes_row = rows.program != row_programs::Name::log_sum_exp;
  const TypedFormula signature{int(operands.size()),
                               {writes_row ? type : type_of<double>, type, type, type}};
  Pass pass = make_pass(signature, operands, result, writes_row ? 0 : rows.dims);
  Nest& nest = pass.nest;
  for (int dim = 0; dim < nest.size(); ++dim) {
    Loop& loop = nest[nest.size() - 1 - dim];
    if (has_dim(rows.dims, dim)) loop.role = LoopRole::k;
    if (loop.extent == 0 && (writes_row || loop.role != LoopRole::k)) return;
  }
  nest.merge([](const Loop& inner, const Loop& outer) { return inner.role == outer.role; });
  nest.sort_by([](const Loop& loop) { return loop.remoteness(1); });
  if (launcher.on_device()) return run_device_row_pass(launcher, rows, pass);

  const HostRows host(rows, pass);
  launcher.share("ostraka::pass", host.groups(),
                 launcher.threads_for(2 * nest.steps() * double(type.bytes)),
                 [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
                   host.run(first, last);
                 });
}

}  // namespace ostraka::detail
