#include <ostraka/sharding/detail/arithmetic.hpp>

#include "ops/call_form.hpp"
#include "ops/refit.hpp"
#include "plan/splits.hpp"
#include "runner.hpp"
#include "scaling.hpp"
#include "sharding/balance.hpp"
#include "view/describe.hpp"
#include "view/lifetime.hpp"

namespace ostraka::detail {
namespace {

/// Views of one form may differ in their strides, and each set of those has its own program.
constexpr std::size_t most_programs = 8;

class EinsumKernel final : public Kernel {
 public:
  EinsumKernel(const EinsumOperation& operation, const Call& call)
      : operation_(operation), form_(call) {
    const Tensor& first = call.input(0);
    for (int k = 0; k < call.size(); ++k) require_same_type(first, call.input(k));
    if (call.into != nullptr) require_same_type(first, tensor_of(call.into->output));
    std::vector<Sharding> planned = form_.signature.inputs;
    for (Sharding& operand : planned) {
      if (!form_.knows_shapes) operand = empty_replicated(first.mesh, operand.dims());
    }
    plan_ = operation.plan(
        std::move(planned), form_.knows_shapes ? form_.signature.output : std::nullopt,
        first.piece.type, first.mesh.settings(), form_.space, form_.signature.policy);
    list_moves();
  }

  bool fits(const Call& call) const override { return form_.fits(call); }
  void check(const Call& call) const override { form_.check(call); }

  std::span<const ImplicitMove> implicit_moves() const override { return moves_; }

  AnyShardedView run(const Execution& exec, const Call& call) override {
    if (const ImplicitMove* reduction = repeated_reduction(call))
      return run_reduced(exec, call, *reduction);
    const Tensor& first = call.input(0);
    if (call.into != nullptr) {
      if (first.mesh.contains_me()) run_into(exec, call, *call.into);
      return {};
    }
    const AnyShardedView result =
        allocate("einsum", first.mesh, plan_.result().global_shape(), plan_.result().placements(),
                 result_form(call), Contents::uninitialized);
    if (first.mesh.contains_me()) run_into(exec, call, into(result));
    return form_.knows_shapes ? result : with_unknown_shape(result);
  }

  void reserve(const Call& call) override {
    is_reserved_ = true;
    const Tensor& first = call.input(0);
    if (!first.mesh.contains_me()) return;
    Piece output;
    if (call.into != nullptr) {
      output = tensor_of(call.into->output).piece;
    } else {
      static_cast<Form&>(output) = result_form(call);
      output.extents = share_extents(plan_.result(), {}, first.mesh.rank());
      output.strides = dense_strides(output.order, output.extents);
    }
    runner_.prepare(program_for(call, output), first, true);
  }

  Effort effort(const CostModel& /*model*/) const override { return effort_of(plan_); }

  std::int64_t footprint() const override {
    std::int64_t bytes = sizeof *this + plan_.steps.size() * 4096;
    for (const Program& program : programs_) bytes += program.footprint;
    return bytes;
  }

  std::string explain() const override {
    const ElementType type = form_.signature.types[0];
    const bool has_run = !programs_.empty();
    std::string text = detail::explain(
        plan_, has_run ? programs_.back().kernels : describe_kernels(plan_, type, form_.space),
        operation_.name() + " of " + to_string(type) + "\n");
    if (has_run && programs_.back().placing.overlapping) {
      text +=
          "scratch: the output's piece, because it shares memory with an operand on this rank\n";
    }
    if (has_run && programs_.back().sums_in_copy)
      text += "scratch: the output's piece in f32, to finish its sums in\n";
    return text;
  }

 private:
  void list_moves() {
    using Of = ImplicitMove::Of;
    const auto bytes = [&](const EinsumStep& step, const StepTensor& tensor) {
      return saturating_multiply(plan_.problem.element_bytes, count_moves(plan_, step, tensor));
    };
    for (const EinsumStep& step : plan_.steps) {
      for (const StepTensor& input : step.inputs) {
        if (input.change == Change::none) continue;
        moves_.push_back(
            {input.id < std::ssize(form_.signature.inputs) ? Of::input : Of::intermediate, input.id,
             input.stored, input.used, input.change == Change::sent, bytes(step, input)});
      }
      const StepTensor& result = step.result;
      if (result.change == Change::none) continue;
      moves_.push_back({&step == &plan_.steps.back() ? Of::result : Of::intermediate, 0,
                        result.used, result.stored, result.change == Change::sent,
                        bytes(step, result)});
    }
  }

  /// Of a `P` that is given twice, and that the plan would reduce for each. A persistent plan does
  /// that rather than allocate.
  const ImplicitMove* repeated_reduction(const Call& call) const {
    const auto reduces = [](const ImplicitMove& move) {
      return move.of == ImplicitMove::Of::input &&
             (partial_axes(move.from) & ~partial_axes(move.to)) != 0;
    };
    for (const ImplicitMove& move : moves_) {
      const auto repeats_it = [&](const ImplicitMove& other) {
        return &other != &move && reduces(other) &&
               &call.input(other.input) == &call.input(move.input);
      };
      if (!is_reserved_ && reduces(move) && std::ranges::any_of(moves_, repeats_it)) return &move;
    }
    return nullptr;
  }

  AnyShardedView run_reduced(const Execution& exec, Call call, const ImplicitMove& reduction) {
    const AnyShardedView& terms = *call.inputs[reduction.input];
    const AnyShardedView reduced = allocate_like(tensor_of(terms), without_partials(reduction.to));
    move_unchecked(exec, terms, reduced);
    std::vector<const AnyShardedView*> inputs(call.inputs.begin(), call.inputs.end());
    std::ranges::replace_if(
        inputs,
        [&](const AnyShardedView* input) { return &tensor_of(*input) == &tensor_of(terms); },
        &reduced);
    call.inputs = inputs;
    if (!on_reduced_ || !on_reduced_->fits(call))
      on_reduced_ = std::make_unique<EinsumKernel>(operation_, call);
    return on_reduced_->run(exec, call);
  }

  Form result_form(const Call& call) const {
    return detail::result_form(call, call.input(0).piece.type, plan_.result().dims());
  }

  const Program& program_for(const Call& call, const Piece& output) {
    for (const Program& program : programs_) {
      if (program.placing.matches(call, output)) return program;
    }
    if (programs_.size() == most_programs) programs_.erase(programs_.begin());
    return programs_.emplace_back(
        with_subject([&] { return operation_.name(); },
                     [&] { return build_program(operation_, plan_, call, output); }));
  }

  void run_into(const Execution& exec, const Call& call, const Into& into) {
    require_kokkos();
    // Kernels scale each part of a sum by itself, and no plan leaves terms of 16 bits.
    const bool wants_short_terms =
        is_16_bit_float(into.output.element_type()) && into.output.sharding().has_partial();
    if (!has_finite_factors(into) || wants_short_terms) {
      const AnyShardedView product = allocate_like(tensor_of(into.output), plan_.result());
      run_into(exec, call, ostraka::into(product));
      return scale_into(exec, operation_, product, into);
    }
    runner_.run(program_for(call, tensor_of(into.output).piece), exec, call, into);
  }

  EinsumOperation operation_;
  CallForm form_;
  EinsumPlan plan_;
  std::vector<ImplicitMove> moves_;
  std::vector<Program> programs_;
  Runner runner_;
  bool is_reserved_ = false;
  std::unique_ptr<EinsumKernel> on_reduced_;
};

}  // namespace

std::unique_ptr<Kernel> EinsumOperation::kernel(const Call& call) const {
  return std::make_unique<EinsumKernel>(*this, call);
}

}  // namespace ostraka::detail
