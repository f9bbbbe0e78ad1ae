#include "cross_entropy.hpp"

#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/layers.hpp>

#include "kernels/memory/stream_scratch.hpp"
#include "kernels/nest/steps.hpp"
#include "propagation.hpp"

namespace ostraka::detail {
namespace layers {

/// What is done once for each row. Its tensors are the result, the logits, the labels, the
/// log-sum-exps and the shares. Only the rank that holds a label's logit has a term for it.
template <class T>
struct LabelledLogit {
  using Real = Accumulator<T>;
  enum class Job { loss, weigh, correct };

  KOKKOS_FUNCTION void operator()(std::int64_t row, const Offsets& at) const {
    const std::int64_t label = is_wide ? static_cast<const std::int64_t*>(labels)[at[2]]
                                       : static_cast<const std::int32_t*>(labels)[at[2]];
    const bool is_ignored = label == formulas::ignored_label;
    const std::int64_t own = is_ignored ? -1 : map.local(dim, label);
    if (job == Job::correct) {
      if (own >= 0) result[at[0] + own * result_stride] = T(of_rows[rows + row]);
      return;
    }
    const double loss =
        own < 0 ? 0 : log_totals[at[3]] - convert<double>(logits[at[1] + own * logit_stride]);
    if (job == Job::loss) return void(of_rows[row] = Real(loss * shares[at[4]]));
    const double weight = is_ignored ? 0 : *gradient * shares[at[4]];
    of_rows[row] = Real(weight);
    of_rows[rows + row] = Real(weight * (decay(-loss) - 1));
  }

  IndexMap map;
  int dim;
  T* result;
  const T* logits;
  std::int64_t result_stride, logit_stride, rows;
  const void* labels;
  bool is_wide;
  const double *log_totals, *shares;
  const Real* gradient;
  /// Its loss; or its weight and, after all of those, the gradient at its label.
  Real* of_rows;
  Job job;
};

namespace {

class LossKernel final : public PieceKernel {
 public:
  explicit LossKernel(bool backward) : backward_(backward) {}

  bool works_in_place() const override { return backward_; }

  void run(const Execution& exec, const PieceCall& call) override {
    if (!map_) map_ = call.inputs[0]->index_map();
    with_type_of<kinds::floats | kinds::short_floats>(call.input(0).type, [&]<class T>(TypeTag<T>) {
      run_as<T>(math::Passes(exec, call), call);
    });
  }

  void reserve(const PieceCall& call) override {
    map_ = call.inputs[0]->index_map();
    math::Passes::reserve(call);
    math::runs_on_device(call)
        ? reserve_stream_scratch(device_fold_scratch_bytes + scratch_bytes(call))
        : void(on_host_.reserve(scratch_bytes(call)));
  }

 private:
  static std::int64_t scratch_bytes(const PieceCall& call) {
    return 2 * call.input(1).elements() * computed_as(call.input(0).type).bytes;
  }

  template <class T>
  void run_as(const math::Passes& passes, const PieceCall& call) {
    using Row = LabelledLogit<T>;
    const Launcher& launcher = passes.launcher();
    const Piece &logits = call.input(0),
                &result = backward_ ? tensor_of(call.result).piece : logits;
    const int dim = class_dim(logits.dims);
    const Piece labels = with_class_dim(call.input(1)), log_totals = with_class_dim(call.input(2)),
                shares = with_class_dim(call.input(3));
    const auto first_class = [&](const Piece& piece) {
      return PassArray{{}, labels.shape(), piece.strides.data()};
    };
    const Nest nest = nest_of({first_class(result), first_class(logits), math::array_of(labels),
                               math::array_of(log_totals), math::array_of(shares)});

    // A fold has the start of an instance's scratch.
    std::byte* const scratch =
        launcher.on_device() ? stream_scratch(launcher.device())
                                       .reserve(device_fold_scratch_bytes + scratch_bytes(call)) +
                                   device_fold_scratch_bytes
                             : on_host_.reserve(scratch_bytes(call));
    Row row{*map_,
            dim,
            reinterpret_cast<T*>(result.data),
            reinterpret_cast<const T*>(logits.data),
            result.strides[dim],
            logits.strides[dim],
            std::int64_t(nest.steps()),
            labels.data,
            labels.type.bytes == 8,
            reinterpret_cast<const double*>(log_totals.data),
            reinterpret_cast<const double*>(shares.data),
            backward_ ? reinterpret_cast<const typename Row::Real*>(call.input(4).data) : nullptr,
            reinterpret_cast<typename Row::Real*>(scratch),
            backward_ ? Row::Job::weigh : Row::Job::loss};
    constexpr std::int64_t bytes_of_row = 128;
    for_each_step(launcher, "ostraka::label", nest, bytes_of_row, row);

    const ElementType type = computed_as(logits.type);
    const DimArray strides = dense_strides(Order::right(labels.dims), labels.extents);
    const PassArray of_rows{{scratch, type}, labels.shape(), strides.data()};
    if (!backward_) {
      const double zero_if_empty =
          call.inputs[1]->sharding().elements() > 0 ? 1 : 0;  // For NaN, as in PyTorch.
      return passes.fold(formula<formulas::Copy>(type), {of_rows},
                         {ReduceOp::sum, (1U << labels.dims) - 1, zero_if_empty}, call.result);
    }
    passes.map(formula<formulas::ScaledProbability>(type),
               {*call.inputs[0], math::array_of(log_totals), of_rows}, call.result);
    row.job = Row::Job::correct;
    for_each_step(launcher, "ostraka::label", nest, bytes_of_row, row);
  }

  bool backward_;
  std::optional<IndexMap> map_;  ///< Making one allocates.
  ScratchBuffer on_host_{memory_of(Space::host), "ostraka::labels"};
};

/// Takes the logits, the labels and the two numbers of each row; going backward, the loss's
/// gradient too.
class Loss final : public PieceOperation {
 public:
  explicit Loss(bool backward) : backward_(backward) {}

  std::string name() const override {
    return backward_ ? "cross_entropy_backward" : "cross_entropy";
  }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    DimRule rule = rule_of_rows(shapes[0]);
    if (shapes[1] != rule.result_shape()) {
      throw ShardingError("the classes are dim " + std::to_string(class_dim(shapes[0].size())) +
                          " of the logits, so the labels must have shape " +
                          to_string(rule.result_shape()) +
                          "; if the classes are last, flatten the other dims of both");
    }
    std::vector<DimRule::Dim> of_rows;
    for (const int label : std::exchange(rule.result, {})) of_rows.push_back({label});
    rule.inputs.insert(rule.inputs.end(), 3, of_rows);
    if (!backward_) return rule;
    rule.inputs.emplace_back();
    for (const DimRule::Dim& dim : rule.inputs[0]) rule.result.push_back(dim.label);
    return rule;
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    return backward_ ? types[0] : computed_as(types[0]);
  }
  Linearity linearity() const override { return Linearity::none; }

  Shardings shardings(const Signature& signature) const override {
    DimRule rule = dim_rule(signature.shapes());
    rule.coupled = 0;
    return propagate(*this, rule, signature);
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& /*shardings*/,
                                            std::span<const ElementType> /*types*/,
                                            Space /*space*/) const override {
    return std::make_unique<LossKernel>(backward_);
  }

  Value gradient(std::span<const Value> inputs, const Value& /*result*/,
                 const Value& result_gradient, int input) const override {
    if (backward_)
      throw Error(name() +
                  " has no gradient; for second derivatives, use log_softmax and take_along_dim");
    if (input != 0) return {};
    return record(std::make_shared<Loss>(true),
                  {inputs[0], inputs[1], inputs[2], inputs[3], result_gradient});
  }

 private:
  bool backward_;
};

Value record_cross_entropy(const std::vector<Value>& inputs) {
  const Value &logits = inputs[0], &labels = inputs[1];
  if (logits.dims() == 0) throw ShardingError("the logits need a dim for the classes");
  // A label would seem out of range if the classes are another dim than the caller thinks.
  Loss(false).result_shape(std::array{logits.shape(), labels.shape()});
  const Value shares =
      record(label_shares_operation(logits.extent(class_dim(logits.dims()))), {labels});
  const Value loss = record(std::make_shared<Loss>(false),
                            {logits, labels, record(log_sum_exp_operation(), {logits}), shares});
  return loss.element_type() == logits.element_type() ? loss : cast(loss, logits.element_type());
}

}  // namespace
}  // namespace layers

Composite cross_entropy_composite() {
  return {.name = "cross_entropy", .steps = layers::record_cross_entropy, .reduces_first = true};
}

}  // namespace ostraka::detail
