#include "kernels/reduce/row_pass.hpp"

#include <cstring>

#include "cascade.hpp"
#include "device_row_pass.hpp"
#include "map/staging.hpp"
#include "map/tiling.hpp"
#include "nest/host_walk.hpp"
#include "simd/row_programs.hpp"

namespace ostraka::detail {
namespace {

/// How the host cuts rows into groups, and a group into boxes that fit a buffer.
struct RowTiling {
  RowTiling(const Pass& pass, bool writes_rows) {
    for (const Loop& loop : pass.nest) (loop.role == LoopRole::k ? within : groups).add(loop);
    for (Nest* nest : {&within, &groups}) {
      if (nest->size() == 0) nest->add({});
    }
    rows_at = choose_partner(groups, within[0]);
    Loop &row = within[0], &rows = groups[rows_at];
    const bool is_fastest = row.remoteness(1) < groups[0].remoteness(1);
    along = (is_fastest || rows.extent < 16) && row.extent >= 32;
    for (int tensor = 0; tensor <= pass.formula->arity; ++tensor)
      in_place[tensor] =
          is_usable_as_it_is(pass, tensor) && (along ? row : rows).stride[tensor] == 1;
    is_buffered =
        !in_place[1] || (writes_rows && !(in_place[result_tensor] && pass.blend.is_plain()));

    const std::int64_t room = BlockBuffer::capacity / pass.formula->types[1].bytes;
    const std::int64_t length = std::max<std::int64_t>(row.extent, 1), fitting = room / length;
    const bool crosses =
        writes_rows && row.remoteness(result_tensor) > rows.remoteness(result_tensor);
    // Rows that share cache lines go together. Across rows that take several boxes, many do.
    const std::int64_t least = along && is_fastest && !crosses ? 1 : 16;
    const std::int64_t many = writes_rows && rows.distance(result_tensor) > 1 ? 64 : room;
    const bool fit_a_box = fitting >= (is_buffered ? 16 : 256);
    const std::int64_t wanted = along ? fitting : fit_a_box ? fitting / 16 * 16 : many;
    rows.block = std::min({std::max(wanted, least), rows.extent, simd::RowFacts::most_rows});
    row.block = std::min(length, room / rows.block);
    boxes = within.steps() == 0 ? 0 : count_boxes(within);

    streams = along && boxes == 1 && may_stream(pass);
    writes_in_place = in_place[result_tensor] && pass.blend.is_plain() && !streams;
  }

  Nest within, groups;
  int rows_at;
  std::int64_t boxes;  ///< Of a group.
  bool along;          ///< Vectors run along the rows, and otherwise across them.
  bool in_place[max_tensors] = {};
  bool is_buffered, streams, writes_in_place;
};

/// One thread's way through its groups of rows.
class RowRunner {
 public:
  RowRunner(const RowPass& rows, const Pass& pass, const RowTiling& tiling)
      : pass_(pass),
        tiling_(tiling),
        type_(pass.formula->types[1]),
        skipped_folds_(tiling.boxes == 0 ? ~0U : rows.skipped_folds),
        kernels_(simd::find_row_program(rows.program, type_, tiling.along)),
        staging_(pass, tiling.in_place) {
    facts_.length = tiling.within.steps();
    facts_.eps = rows.eps;
  }

  void run(std::int64_t first, std::int64_t last) {
    for (HostWalk group(tiling_.groups, first); first < last; ++first, group.next()) {
      facts_.rows = group.extent(tiling_.rows_at);
      for (int number = 0; number < kernels_.folds; ++number) fold(number, group.offsets());
      write(group.offsets());
    }
    if (tiling_.streams) finish_streaming();
  }

 private:
  template <class Visit>
  void for_each_box(const Offsets& origin, const Visit& visit) const {
    const Loop &row = tiling_.within[0], &rows = tiling_.groups[tiling_.rows_at];
    HostWalk walk(tiling_.within, 0, origin);
    for (std::int64_t left = tiling_.boxes; left > 0; --left, walk.next()) {
      visit(tiling_.along ? BoxShape{walk.offsets(), row, walk.extent(0), rows, facts_.rows}
                          : BoxShape{walk.offsets(), rows, facts_.rows, row, walk.extent(0)});
    }
  }

  ValueRows run_step(simd::RowStep* step, const BoxShape& shape, bool into_result) {
    const ValueRows to = into_result && tiling_.writes_in_place
                             ? staging_.where_it_lies(result_tensor, shape)
                             : ValueRows{buffer_.data, shape.lanes * type_.bytes};
    simd::RowBox box{shape.lanes, shape.rows, to.data, to.stride};
    for (int k = 0; k < pass_.formula->arity; ++k) {
      const ValueRows values = staging_.read(k + 1, shape);
      box.operands[k] = values.data;
      box.operand_strides[k] = values.stride;
    }
    step(box, facts_);
    return to;
  }

  void fold(int number, const Offsets& origin) {
    if ((skipped_folds_ >> number & 1U) != 0)
      return void(std::memset(facts_.found[number], 0, facts_.rows * type_.bytes));
    const simd::RowProgramKernels::Fold& own = kernels_.fold[number];
    simd::FoldKernel* const kernel =
        simd::find_fold(type_, own.op, tiling_.along, simd::Weights::none);
    Cascade totals(type_, own.op);
    for_each_box(origin, [&](const BoxShape& shape) {
      const ValueRows terms = own.terms == nullptr
                                  ? staging_.read(1, shape)
                                  : run_step(own.terms, shape, kernels_.scales_terms);
      const std::int64_t stride = terms.stride / type_.bytes;
      simd::FoldBox box{.lanes = shape.lanes, .values = {terms.data, stride, stride}};
      (tiling_.along ? box.rows : box.terms) = shape.rows;
      totals.receive(box, facts_.rows);
      kernel(box);
    });
    own.find_facts(facts_, totals.finish());
  }

  void write(const Offsets& origin) {
    if (kernels_.summarize != nullptr) {
      auto* const result = reinterpret_cast<double*>(pass_.tensors[result_tensor].data);
      return kernels_.summarize(facts_, result + origin[result_tensor],
                                tiling_.groups[tiling_.rows_at].stride[result_tensor]);
    }
    const bool lost_terms = kernels_.scales_terms && !tiling_.writes_in_place && tiling_.boxes > 1;
    for_each_box(origin, [&](const BoxShape& shape) {
      if (lost_terms) run_step(kernels_.fold[kernels_.folds - 1].terms, shape, true);
      const ValueRows values = run_step(kernels_.values, shape, true);
      if (!tiling_.writes_in_place) staging_.write(shape, values.data, tiling_.streams);
    });
  }

  const Pass& pass_;
  const RowTiling& tiling_;
  ElementType type_;
  unsigned skipped_folds_;
  simd::RowProgramKernels kernels_;
  Staging staging_;
  simd::RowFacts facts_;
  BlockBuffer buffer_;
};

}  // namespace

bool run_row_pass(const Launcher& launcher, const RowPass& rows,
                  std::span<const PassArray> operands, const PassArray& result) {
  const ElementType type = computed_as(operands[0].tensor.type);
  const bool writes_row = rows.program != row_programs::Name::log_sum_exp;
  const TypedFormula signature{int(operands.size()),
                               {writes_row ? type : type_of<double>, type, type, type}};
  Pass pass = make_pass(signature, operands, result, writes_row ? 0 : rows.dims);
  pass.blend = rows.blend;
  Nest& nest = pass.nest;
  for (int dim = 0; dim < nest.size(); ++dim) {
    Loop& loop = nest[nest.size() - 1 - dim];
    if (has_dim(rows.dims, dim)) loop.role = LoopRole::k;
    if (loop.extent == 0 && (writes_row || loop.role != LoopRole::k)) return true;
  }
  nest.merge([](const Loop& inner, const Loop& outer) { return inner.role == outer.role; });
  nest.sort_by([](const Loop& loop) { return loop.remoteness(1); });
  if (launcher.on_device()) return run_device_row_pass(launcher, rows, pass);

  const RowTiling tiling(pass, writes_row);
  if (rows.may_decline && tiling.is_buffered && tiling.boxes > 1) return false;
  launcher.share("ostraka::pass", count_boxes(tiling.groups),
                 launcher.threads_for(2 * nest.steps() * double(type.bytes)),
                 [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
                   RowRunner(rows, pass, tiling).run(first, last);
                 });
  return true;
}

}  // namespace ostraka::detail
