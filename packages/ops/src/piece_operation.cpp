#include "ops/piece_operation.hpp"

#include <algorithm>

#include "checked_call.hpp"
#include "ops/call_form.hpp"
#include "ops/plan_score.hpp"
#include "ops/refit.hpp"
#include "scaling.hpp"
#include "view/describe.hpp"
#include "view/engine/overlap.hpp"
#include "view/lifetime.hpp"

namespace ostraka::detail {
namespace {

bool same_elements(const Piece& a, const Piece& b) {
  if (a.data != b.data || a.dims != b.dims || a.type.bytes != b.type.bytes) return false;
  for (int dim = 0; dim < a.dims; ++dim) {
    if (a.extents[dim] != b.extents[dim]) return false;
    if (a.extents[dim] > 1 && a.strides[dim] != b.strides[dim]) return false;
  }
  return true;
}

/// A user's View counts as strided on all ranks if it is padded on any. Collective for such a View.
AnyShardedView with_common_layout(const AnyShardedView& view) {
  const Piece& own = tensor_of(view).piece;
  if (!own.may_be_padded || own.strided) return view;
  Tensor tensor = tensor_of(view);
  tensor.piece.strided =
      !gather_records(view.mesh(), "a shape operation", own.padded_view ? "padded" : "", 1).empty();
  tensor.piece.may_be_padded = false;
  tensor.piece.padded_view.reset();
  return AnyShardedView(std::move(tensor));
}

/// Moves the inputs to the shardings that the operation takes, runs its piece kernel, and moves the
/// result to the output.
class FittingKernel final : public Kernel {
 public:
  FittingKernel(const PieceOperation& operation, const Call& call)
      : form_(call), type_(operation.result_type(form_.signature.types)) {
    const std::string name = operation.name();
    label_ = name.substr(0, name.find_first_of(" ("));
    Signature signature = form_.signature;
    if (!form_.knows_shapes) {
      plan_.result =
          empty_replicated(call.input(0).mesh, operation.result_dims(signature.shapes()));
      return;
    }
    if (call.into != nullptr) {
      require_output(tensor_of(call.into->output), operation.result_shape(signature.shapes()));
    }
    signature.settings = &call.input(0).mesh.settings();
    plan_ = operation.shardings(signature);
    plan_.result.check_bytes(type_.bytes);
    kernel_ = operation.piece_kernel(plan_, signature.types, form_.space);
    list_moves();
  }

  bool fits(const Call& call) const override { return form_.fits(call); }
  void check(const Call& call) const override { form_.check(call); }
  std::span<const ImplicitMove> implicit_moves() const override { return moves_; }

  AnyShardedView run(const Execution& exec, const Call& call) override {
    require_kokkos();
    if (!form_.knows_shapes) return with_unknown_shape(new_result(call));
    if (inputs_fit_) return run_fitted(exec, call, call.inputs);

    std::vector<AnyShardedView> fitted(call.size());
    std::vector<const AnyShardedView*> inputs(call.size());
    for (int k = 0; k < call.size(); ++k) {
      int same = 0;  // An operand that is given twice is moved, or reduced, once.
      while (&call.input(same) != &call.input(k) || plan_.inputs[same] != plan_.inputs[k]) ++same;
      fitted[k] = same < k ? fitted[same] : fit_input(exec, *call.inputs[k], k);
      inputs[k] = &fitted[k];
    }
    return run_fitted(exec, call, inputs);
  }

  void reserve(const Call& call) override {
    if (!call.input(0).mesh.contains_me() || !inputs_fit_ || !output_fits_) return;
    kernel_->reserve({*call.operation, call.inputs, call.into->output});
  }

  Effort effort(const CostModel& model) const override {
    std::vector<ElementType> types = form_.signature.types;
    for (std::size_t k = 0; k < types.size(); ++k) {
      if (!kernel_->reads_all_of(static_cast<int>(k))) types[k].bytes = 0;
    }
    return effort_of_pass(plan_, types, type_, {model, form_.space});
  }

  std::int64_t footprint() const override {
    return 1024 * (2 + std::ssize(plan_.inputs)) + (kernel_ ? kernel_->footprint() : 0);
  }

  std::string explain() const override {
    std::string text = label_;
    for (const Sharding& input : plan_.inputs) text += " " + to_string(input.placements());
    return text + " -> " + to_string(plan_.result.placements()) + "\n";
  }

 private:
  void require_output(const Tensor& output, const Extents& shape) const {
    if (output.sharding.global_shape() == shape && output.piece.type == type_) return;
    throw ShardingError("the result is " + to_string(type_) + " " + to_string(shape) +
                        ", but the output is " + to_string(output.piece.type) + " " +
                        to_string(output.sharding.global_shape()));
  }

  void list_moves() {
    const auto list = [&](ImplicitMove::Of of, int input, const Sharding& from,
                          const Sharding& to) {
      const Change change = change_between(from, to);
      if (change != Change::none) moves_.push_back({of, input, from, to, change == Change::sent});
      return change;
    };
    const Signature& given = form_.signature;
    inputs_fit_ = given.inputs == plan_.inputs;
    for (int k = 0; k < std::ssize(given.inputs); ++k) {
      changes_.push_back(list(ImplicitMove::Of::input, k, given.inputs[k], plan_.inputs[k]));
    }
    for (const ImplicitMove& exchange : kernel_->exchanges()) moves_.push_back(exchange);
    output_fits_ = given.output &&
                   list(ImplicitMove::Of::result, 0, plan_.result, *given.output) == Change::none;
  }

  AnyShardedView fit_input(const Execution& exec, const AnyShardedView& input, int number) const {
    if (changes_[number] <= Change::sliced) return narrowed_to(input, plan_.inputs[number]);
    AnyShardedView moved = allocate_like(tensor_of(input), plan_.inputs[number]);
    move_unchecked(exec, input, moved);
    return moved;
  }

  AnyShardedView new_result(const Call& call) const {
    return allocate(label_, call.input(0).mesh, plan_.result.global_shape(), plan_.result,
                    result_form(call, type_, plan_.result.dims()), Contents::uninitialized);
  }

  bool can_write(const Piece& output, std::span<const AnyShardedView* const> inputs) const {
    return std::ranges::none_of(inputs, [&](const AnyShardedView* view) {
      const Piece& input = tensor_of(*view).piece;
      return overlap(input, output) && !(kernel_->works_in_place() && same_elements(input, output));
    });
  }

  AnyShardedView computed(const Execution& exec, const Call& call,
                          std::span<const AnyShardedView* const> inputs) {
    AnyShardedView result = new_result(call);
    if (result.mesh().contains_me()) kernel_->run(exec, {*call.operation, inputs, result});
    return result;
  }

  /// Empty if this rank's strides allow none.
  AnyShardedView alias_of(const Tensor& input) const {
    std::optional<Piece> alias = kernel_->alias(input.piece, input.mesh.rank());
    if (!alias) return {};
    if (kernel_->writes_through() && changes_[0] > Change::sliced) alias->read_only = true;
    return AnyShardedView(
        Tensor{input.label, input.mesh, plan_.result, std::move(*alias), input.segment});
  }

  /// The result of an operation that may return its input's memory. All ranks do the same.
  AnyShardedView shared_or_copied(const Execution& exec, const Call& call,
                                  const AnyShardedView& given) {
    const AnyShardedView input = with_common_layout(given);
    const bool shares = with_subject([&] { return describe_call(*call.operation, call); },
                                     [&] { return kernel_->returns_alias(input); });
    AnyShardedView result = shares ? alias_of(tensor_of(input)) : AnyShardedView();
    return result.is_allocated() ? result : computed(exec, call, std::array{&input});
  }

  AnyShardedView run_fitted(const Execution& exec, const Call& call,
                            std::span<const AnyShardedView* const> inputs) {
    const Into* into = call.into;
    if (into == nullptr) {
      return call.operation->may_alias() ? shared_or_copied(exec, call, *inputs[0])
                                         : computed(exec, call, inputs);
    }
    if (output_fits_ && (into->is_plain() || (kernel_->scales() && scales_piece_by_piece(*into))) &&
        can_write(tensor_of(into->output).piece, inputs)) {
      if (!into->output.mesh().contains_me()) return {};
      kernel_->run(exec, {*call.operation, inputs, narrowed_to(into->output, plan_.result),
                          into->is_plain() ? nullptr : into});
      return {};
    }

    AnyShardedView result = alias_of(tensor_of(*inputs[0]));
    if (!result.is_allocated()) result = computed(exec, call, inputs);
    if (into->is_plain()) {
      move_unchecked(exec, result, into->output);
    } else {
      scale_into(exec, *call.operation, result, *into);
    }
    return {};
  }

  CallForm form_;
  ElementType type_;
  std::string label_;
  Shardings plan_;
  std::unique_ptr<PieceKernel> kernel_;
  std::vector<Change> changes_;
  std::vector<ImplicitMove> moves_;
  bool inputs_fit_ = false;
  bool output_fits_ = false;
};

}  // namespace

std::unique_ptr<Kernel> PieceOperation::kernel(const Call& call) const {
  return std::make_unique<FittingKernel>(*this, call);
}

}  // namespace ostraka::detail
