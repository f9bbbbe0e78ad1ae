// The two numbers that cross-entropy needs for each row.
#include "cross_entropy.hpp"
#include "kernels/reduce/row_pass.hpp"
#include "math/rules.hpp"

namespace ostraka::detail::layers {
namespace {

using math::Fold;
using math::Passes;

constexpr ElementType wide = type_of<double>;

/// They are read beside the logits and labels, whose gradient covers them.
class RowNumbers : public PieceOperation {
 public:
  Linearity linearity() const final { return Linearity::none; }
  Value gradient(std::span<const Value> /*inputs*/, const Value& /*result*/,
                 const Value& /*result_gradient*/, int /*input*/) const final {
    return {};
  }
};

class LogSumExpKernel final : public math::StatisticsKernel {
 public:
  explicit LogSumExpKernel(const Sharding& logits) : classes_(1U << class_dim(logits.dims())) {
    for (const ReduceOp op : {ReduceOp::max, ReduceOp::sum})
      statistics_.emplace_back(logits, Fold{op, classes_}, wide);
  }

  void run(const Execution& exec, const PieceCall& call) override {
    const Passes passes(exec, call);
    const Piece own = with_class_dim(tensor_of(call.result).piece);
    run_row_pass(passes.launcher(), {row_programs::Name::log_sum_exp, classes_},
                 math::Sources(call).arrays(), math::array_of(own));
    if (!statistics_[0].is_shared()) return passes.launcher().finish();
    const AnyShardedView peak =
        statistics_[0](exec, call, formula<formulas::Copy>(wide), {math::array_of(own)});
    const AnyShardedView total =
        statistics_[1](exec, call, formula<formulas::Weight>(wide), {math::array_of(own), peak});
    passes.map(formula<formulas::Log>(wide), {total}, total);
    passes.map(formula<formulas::Add>(wide), {total, peak}, call.result, classes_);
  }

 private:
  DimSet classes_;
};

class LogSumExp final : public RowNumbers {
 public:
  std::string name() const override { return "log_sum_exp"; }
  DimRule dim_rule(std::span<const Extents> shapes) const override {
    return rule_of_rows(shapes[0]);
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    formula<formulas::Weight>().of(types[0]);
    return wide;
  }

  Shardings shardings(const Signature& signature) const override {
    return math::shardings_keeping_cuts(*this, signature);
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> /*types*/,
                                            Space /*space*/) const override {
    return std::make_unique<LogSumExpKernel>(shardings.inputs[0]);
  }
};

class LabelSharesKernel final : public math::StatisticsKernel {
 public:
  LabelSharesKernel(const Sharding& labels, std::int64_t classes)
      : classes_(classes),
        stray_(labels, {ReduceOp::min, all_dims(labels)}, type_of<std::int64_t>) {
    statistics_.emplace_back(labels, Fold{ReduceOp::sum, all_dims(labels)}, wide);
  }

  void run(const Execution& exec, const PieceCall& call) override {
    const Passes passes(exec, call);
    const AnyShardedView& labels = *call.inputs[0];
    const math::Sources operands(labels,
                                 PassArray::constant(Number::of(classes_), type_of<std::int64_t>));
    const AnyShardedView count =
        statistics_[0](exec, call, formula<formulas::LabelCount>(labels.element_type()), operands);
    if (std::isinf(read<double>(passes.launcher(), count))) {
      const AnyShardedView label =
          stray_(exec, call, formula<formulas::StrayLabel>(labels.element_type()), operands);
      throw ShardingError("the label " +
                          std::to_string(read<std::int64_t>(passes.launcher(), label)) +
                          " is no class of cross_entropy; give one from 0 to " +
                          std::to_string(classes_ - 1) + ", or -100 to ignore its row");
    }
    passes.map(formula<formulas::LabelShare>(labels.element_type()), {labels, count}, call.result);
  }

  std::vector<ImplicitMove> exchanges() const override {
    std::vector<ImplicitMove> moves = StatisticsKernel::exchanges();
    for (ImplicitMove& move : moves) move.of = ImplicitMove::Of::control;
    return moves;
  }

 private:
  static DimSet all_dims(const Sharding& labels) { return (1U << labels.dims()) - 1; }

  template <class T>
  static T read(const Launcher& launcher, const AnyShardedView& number) {
    T value{};
    launcher.copy(&value, number.data(), sizeof value, Space::device);
    if (launcher.on_device()) fence(launcher.device());
    return value;
  }

  std::int64_t classes_;
  math::Statistic stray_;
};

class LabelShares final : public RowNumbers {
 public:
  explicit LabelShares(std::int64_t classes) : classes_(classes) {}

  std::string name() const override { return "label_shares(" + std::to_string(classes_) + ")"; }
  DimRule dim_rule(std::span<const Extents> shapes) const override {
    return math::broadcast_rule(shapes);
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    if (is_among(types[0], kinds::integers)) return wide;
    throw ShardingError("labels must be i32 or i64, and these are " + to_string(types[0]) +
                        "; cast them or, for probabilities, use log_softmax");
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> /*types*/,
                                            Space /*space*/) const override {
    return std::make_unique<LabelSharesKernel>(shardings.inputs[0], classes_);
  }

 private:
  std::int64_t classes_;
};

}  // namespace

DimRule rule_of_rows(const Extents& logits) {
  if (logits.empty()) throw ShardingError("the logits need a dim for the classes");
  DimRule rule = math::broadcast_rule(std::array{logits});
  std::erase(rule.result, class_dim(logits.size()));
  rule.coupled = std::uint64_t{1} << class_dim(logits.size());
  return rule;
}

Piece with_class_dim(Piece of_rows) {
  const int dim = class_dim(++of_rows.dims);
  for (DimArray* array : {&of_rows.extents, &of_rows.strides}) {
    std::shift_right(array->begin() + dim, array->end(), 1);
    (*array)[dim] = 1;
  }
  return of_rows;
}

OperationPtr log_sum_exp_operation() { return std::make_shared<LogSumExp>(); }
OperationPtr label_shares_operation(std::int64_t classes) {
  return std::make_shared<LabelShares>(classes);
}

}  // namespace ostraka::detail::layers
