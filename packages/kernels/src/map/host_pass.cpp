#include "host_pass.hpp"

#include "kernels/map/formula.hpp"
#include "kernels/simd/instruction_set.hpp"
#include "nest/host_walk.hpp"
#include "reduce/cascade.hpp"
#include "staging.hpp"
#include "tiling.hpp"

namespace ostraka::detail {
namespace {

/// One thread's way through its boxes of the result.
class BoxRunner {
 public:
  BoxRunner(const Pass& pass, const Tiling& tiling, std::int64_t parts)
      : pass_(pass),
        tiling_(tiling),
        parts_(parts),
        type_(pass.formula->types[result_tensor]),
        writes_in_place_(tiling.in_place[result_tensor] && pass.blend.is_plain()),
        staging_(pass, tiling.in_place),
        cascade_(type_, pass.fold.value_or(ReduceOp::sum)) {}

  void map(std::int64_t first, std::int64_t last) {
    const PassTensor& operand = pass_.tensors[1];
    const bool only_copies = has_formula<formulas::Copy>(pass_) && pass_.blend.is_plain() &&
                             operand.holds == PassTensor::Holds::memory &&
                             operand.type == pass_.tensors[result_tensor].type &&
                             !operand.conjugate;
    for (HostWalk walk(tiling_.kept, first); first < last; ++first, walk.next()) {
      const BoxShape box{walk.offsets(), tiling_.lanes(), walk.extent(tiling_.lanes_at),
                         tiling_.rows(), walk.extent(tiling_.rows_at)};
      if (only_copies) {
        const Block to = staging_.block_of(result_tensor, box), from = staging_.block_of(1, box);
        if (to.data != from.data) copy_block(to, from, tiling_.streams);
      } else if (writes_in_place_ && !tiling_.streams) {
        staging_.evaluate(box, staging_.where_it_lies(result_tensor, box));
      } else {
        const ValueRows values = staging_.result_buffer(box);
        staging_.evaluate(box, values);
        if (tiling_.streams) prefetch_after(box);
        staging_.write(box, values.data, tiling_.streams);
      }
    }
  }

  /// A task is one part of the terms of one box.
  void fold(std::int64_t first, std::int64_t last) {
    const bool along = tiling_.lanes_are_folded;
    simd::FoldKernel* const kernel =
        simd::find_fold(type_, pass_.fold.value_or(ReduceOp::sum), along, tiling_.weights);
    const std::int64_t term_boxes = count_boxes(tiling_.folded), parts = parts_;
    const bool is_direct = writes_in_place_ && term_boxes == 1 && parts == 1;
    for (HostWalk kept(tiling_.kept, first / parts); first < last; ++first) {
      const std::int64_t part = parts == 1 ? 0 : first % parts, rows = kept.extent(tiling_.rows_at);
      Offsets offsets = kept.offsets();
      if (part > 0)
        offsets[result_tensor] += part * std::int64_t(pass_.nest.elements(result_tensor));
      const BoxShape result = along ? BoxShape{offsets, tiling_.rows(), rows, single_step, 1}
                                    : BoxShape{offsets, tiling_.lanes(),
                                               kept.extent(tiling_.lanes_at), tiling_.rows(), rows};
      std::int64_t next = term_boxes * part / parts;
      const std::int64_t end = term_boxes * (part + 1) / parts;
      const bool has_terms = next < end;
      for (HostWalk folded(tiling_.folded, next, kept.offsets()); next < end;
           ++next, folded.next()) {
        simd::FoldBox box{along ? folded.extent(tiling_.lanes_at) : result.lanes,
                          folded.extent(tiling_.terms_at), rows};
        read_operands(box, folded.offsets());
        if (is_direct) {
          box.totals = staging_.block_of(result_tensor, result).data;
          box.totals_row_stride = tiling_.rows().stride[result_tensor];
          box.streams = tiling_.streams;
        } else {
          cascade_.receive(box, result.elements());
          box.totals_row_stride = result.lanes;
        }
        kernel(box);
      }
      if (!is_direct)
        staging_.write(result, has_terms ? cascade_.finish() : identities(result), tiling_.streams);
      if (part + 1 == parts) kept.next();
    }
  }

 private:
  void read_operands(simd::FoldBox& box, Offsets offsets) {
    const BoxShape shape =
        tiling_.buffers_terms
            ? BoxShape{offsets, tiling_.lanes(), box.lanes, tiling_.terms(), box.terms}
            : BoxShape{offsets, tiling_.lanes(), box.lanes, tiling_.rows(), box.rows};
    const auto read = [&](int tensor) -> simd::FoldBox::Operand {
      const std::byte* const data = staging_.read(tensor, shape).data;
      if (!tiling_.in_place[tensor]) return {data, box.lanes, box.lanes};
      return {data, tiling_.terms().stride[tensor], tiling_.rows().stride[tensor],
              tiling_.lanes().extent > 1 ? tiling_.lanes().stride[tensor] : 1};
    };
    if (tiling_.fused) {
      box.values = read(1);
      if (tiling_.weights != simd::Weights::none) box.weights = read(2);
    } else {
      // A shape has two dims, so rows of several terms are evaluated one after the other.
      ValueRows values = staging_.result_buffer(shape);
      box.values = {values.data, box.lanes, box.lanes * box.terms};
      for (std::int64_t left = tiling_.buffers_terms ? box.rows : 1; left > 0; --left) {
        staging_.evaluate(shape, values);
        offsets.add(tiling_.rows().stride, 1);
        values.data += values.stride * shape.rows;
      }
    }
    box.prefetches = tiling_.fused && tiling_.prefetched[1];
    const auto is_one_run = [&](const simd::FoldBox::Operand& operand) {
      return operand.data == nullptr || operand.term_stride == box.lanes * operand.lane_stride;
    };
    if (tiling_.lanes_are_folded && is_one_run(box.values) && is_one_run(box.weights))
      box.lanes *= std::exchange(box.terms, 1);
    // Not where the lanes are cut, since threads may cut them further.
    box.terms_adjoin =
        box.terms >= 8 && box.values.term_stride == box.lanes && tiling_.lanes().extent <= 64;
  }

  /// For a part that has no terms, since there are fewer boxes than parts.
  std::byte* identities(const BoxShape& result) {
    const Constant identity = identity_of(type_, *pass_.fold);
    const ValueRows values = staging_.result_buffer(result);
    copy_block({values.data, type_.bytes, result.elements(), type_.bytes, 1, 0},
               {const_cast<std::byte*>(identity.data()), type_.bytes, result.elements(), 0, 1, 0});
    return values.data;
  }

  /// What follows a dense box in memory is the next one, as a rule.
  void prefetch_after(const BoxShape& box) const {
    for (int tensor = 1; tensor <= pass_.formula->arity; ++tensor) {
      if (!tiling_.prefetched[tensor]) continue;
      Block block = staging_.block_of(tensor, box);
      if (!block.is_dense()) continue;
      block.data += block.elements() * block.bytes;
      prefetch_block(block);
    }
  }

  const Pass& pass_;
  const Tiling& tiling_;
  std::int64_t parts_;
  ElementType type_;
  bool writes_in_place_;
  Staging staging_;
  Cascade cascade_;
};

/// Tiling a small map of contiguous tensors would take longer than its one row does.
bool try_as_one_row(const Pass& pass) {
  const TypedFormula& formula = *pass.formula;
  const Loop& row = pass.nest.at(0);
  if (pass.fold || pass.nest.size() > 1 || !pass.blend.is_plain() ||
      row.extent * formula.types[result_tensor].bytes >= least_bytes_for_thread) {
    return false;
  }
  std::byte* data[max_tensors];
  for (int tensor = 0; tensor <= formula.arity; ++tensor) {
    if (!is_usable_as_it_is(pass, tensor) || row.stride[tensor] != 1) return false;
    data[tensor] = pass.tensors[tensor].data;
  }
  formula.on_host(formula.context, data + 1, data[result_tensor], row.extent);
  return true;
}

}  // namespace

void run_host_pass(const Launcher& launcher, Pass& pass, std::int64_t parts) {
  if (parts == 1 && try_as_one_row(pass)) return;
  const std::int64_t threads = launcher.threads_for(
      (pass.nest.steps() + pass.nest.elements(result_tensor)) * pass.formula->types[1].bytes);
  const Tiling tiling(pass, ceil_div(threads, parts));
  const auto work = [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
    BoxRunner runner(pass, tiling, parts);
    pass.fold || tiling.fused ? runner.fold(first, last) : runner.map(first, last);
    if (tiling.streams) finish_streaming();
  };
  launcher.share("ostraka::pass", count_boxes(tiling.kept) * parts, threads, work);
}

std::string describe_host_pass(Pass& pass) {
  const Tiling tiling(pass, 1);
  const bool in_place =
      std::all_of(tiling.in_place + 1, tiling.in_place + 1 + pass.formula->arity, std::identity());
  return std::string(name_of(instruction_set())) + ", " +
         (tiling.transposes ? "transposed"
          : in_place        ? "contiguous"
                            : "buffered") +
         (tiling.lanes_are_folded ? " sums of " : " rows of ") +
         std::to_string(tiling.lanes().extent) + (tiling.streams ? ", streaming stores" : "");
}

}  // namespace ostraka::detail
