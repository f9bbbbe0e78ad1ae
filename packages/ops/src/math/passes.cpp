#include "passes.hpp"

#include "kernels/memory/stream_scratch.hpp"
#include "scaling.hpp"

namespace ostraka::detail::math {
namespace {

std::byte* host_fold_scratch() {
  static auto* const scratch = new ScratchBuffer(memory_of(Space::host), "ostraka::totals");
  return scratch->reserve(host_fold_scratch_bytes);
}

}  // namespace

Passes::Passes(const Execution& exec, const PieceCall& call)
    : call_(call), launcher_(exec, runs_on_device(call)) {}

void Passes::reserve(const PieceCall& call) {
  runs_on_device(call) ? reserve_stream_scratch(device_fold_scratch_bytes)
                       : void(host_fold_scratch());
}

Blend Passes::blend_for(const AnyShardedView& target, ElementType type) const {
  const Into* into = call_.scaling;
  if (into == nullptr || &target != &call_.result) return {};
  return blend_of(number_of(into->alpha), number_of(into->beta), type);
}

void Passes::map(const TypedFormula& formula, const Sources& operands, const AnyShardedView& target,
                 DimSet dropped) const {
  if (tensor_of(target).piece.elements() == 0) return;
  Pass pass = make_pass(formula, operands.arrays(), array_of(target), dropped);
  pass.blend = blend_for(target, formula.types[result_tensor]);
  run_pass(launcher_, pass);
  launcher_.finish();
}

void Passes::fold(const TypedFormula& formula, const Sources& operands, const Fold& fold,
                  const AnyShardedView& target) const {
  // The operands need not be empty too: a dim that `keepdim` leaves may be cut.
  if (tensor_of(target).piece.elements() == 0) return;
  Pass pass = make_pass(formula, operands.arrays(), array_of(target), fold.dims);
  pass.blend = blend_for(target, formula.types[result_tensor]);
  pass.blend.divisor = fold.divisor;
  pass.fold = fold.op;
  run_pass(launcher_, pass,
           launcher_.on_device()
               ? stream_scratch(launcher_.device()).reserve(device_fold_scratch_bytes)
               : host_fold_scratch());
  launcher_.finish();
}

bool Passes::try_rows(row_programs::Name program, DimSet dims) const {
  const RowPass rows{.program = program,
                     .dims = dims,
                     .blend = blend_for(call_.result, computed_as(call_.result.element_type())),
                     .may_decline = true};
  const bool ran = run_row_pass(launcher_, rows, Sources(call_).arrays(), array_of(call_.result));
  if (ran) launcher_.finish();
  return ran;
}

}  // namespace ostraka::detail::math
