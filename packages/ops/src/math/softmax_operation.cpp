#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/reductions.hpp>

#include "rules.hpp"
#include "statistic.hpp"

namespace ostraka::detail::math {
namespace {

struct SoftmaxKind {
  row_programs::Name program() const {
    using row_programs::Name;
    if (logarithm) return backward ? Name::log_softmax_backward : Name::log_softmax;
    return backward ? Name::softmax_backward : Name::softmax;
  }

  bool logarithm;
  /// It takes the result's gradient and the result, and gives the input's gradient.
  bool backward;
};

class SoftmaxKernel final : public StatisticsKernel {
 public:
  SoftmaxKernel(SoftmaxKind kind, const Sharding& rows, DimSet dim, ElementType type)
      : kind_(kind), dim_(dim), type_(computed_as(type)) {
    if (!kind.backward) statistics_.emplace_back(rows, Fold{ReduceOp::max, dim}, type_);
    statistics_.emplace_back(rows, Fold{ReduceOp::sum, dim}, type_);
  }

  bool works_in_place() const override { return true; }

  void run(const Execution& exec, const PieceCall& call) override {
    const Passes passes(exec, call);
    if (dim_ != 0 && !statistics_[0].is_shared() && passes.try_rows(kind_.program(), dim_)) return;
    const Statistic& sum = statistics_.back();
    const AnyShardedView& x = *call.inputs[0];
    if (kind_.backward) {
      const AnyShardedView& y = *call.inputs[1];
      const AnyShardedView total = kind_.logarithm
                                       ? sum(exec, call, formula<formulas::Copy>(type_), {x})
                                       : sum(exec, call, formula<formulas::Mul>(type_), {x, y});
      const Formula& last = kind_.logarithm ? formula<formulas::LogSoftmaxBackward>()
                                            : formula<formulas::SoftmaxBackward>();
      return passes.map(last.of(type_), {x, y, total}, call.result);
    }
    const AnyShardedView peak = statistics_[0](exec, call, formula<formulas::Copy>(type_), {x});
    const AnyShardedView total = sum(exec, call, formula<formulas::Weight>(type_), {x, peak});
    if (kind_.logarithm) passes.map(formula<formulas::Log>(type_), {total}, total);
    const Formula& last =
        kind_.logarithm ? formula<formulas::LogSoftmax>() : formula<formulas::Softmax>();
    passes.map(last.of(type_), {x, peak, total}, call.result);
  }

 private:
  SoftmaxKind kind_;
  DimSet dim_;
  ElementType type_;
};

class SoftmaxOperation final : public PieceOperation {
 public:
  SoftmaxOperation(SoftmaxKind kind, std::int64_t dim) : kind_(kind), dim_(dim) {}

  std::string name() const override {
    return std::string(kind_.logarithm ? "log_softmax" : "softmax") +
           (kind_.backward ? "_backward(" : "(") + std::to_string(dim_) + ")";
  }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    DimRule rule = broadcast_rule(shapes);
    rule.coupled = dim_in(static_cast<int>(rule.result.size()));
    return rule;
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    return formula<formulas::Softmax>().result_for(Operation::result_type(types));
  }

  Linearity linearity() const override {
    return kind_.backward ? Linearity::in_each : Linearity::none;
  }
  bool passes_terms(int input, ReduceOp op, std::span<const ElementType> types) const override {
    return input == 0 && Operation::passes_terms(input, op, types);
  }

  Shardings shardings(const Signature& signature) const override {
    return shardings_keeping_cuts(*this, signature);
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> types,
                                            Space /*space*/) const override {
    const Sharding& rows = shardings.inputs[0];
    return std::make_unique<SoftmaxKernel>(kind_, rows, dim_in(rows.dims()), types[0]);
  }

  Value gradient(std::span<const Value> inputs, const Value& result, const Value& result_gradient,
                 int input) const override {
    const Value& h = result_gradient;
    if (!kind_.backward) return backward(h, result);
    const Value& g = inputs[0];
    const Value& y = inputs[1];
    const auto row_sum = [&](const Value& x) { return ostraka::sum(x, dim_, true); };
    if (kind_.logarithm) {
      const Value weighted = h * ostraka::exp(y);
      return input == 0 ? h - row_sum(weighted) : -(weighted * row_sum(g));
    }
    return input == 0 ? backward(h, y) : h * (g - row_sum(g * y)) - g * row_sum(h * y);
  }

 private:
  DimSet dim_in(int dims) const { return dim_set({&dim_, 1}, dims); }

  Value backward(const Value& gradient, const Value& result) const {
    return record(std::make_shared<SoftmaxOperation>(SoftmaxKind{kind_.logarithm, true}, dim_),
                  {gradient, result});
  }

  SoftmaxKind kind_;
  std::int64_t dim_;
};

}  // namespace

OperationPtr softmax_record(std::int64_t dim, bool logarithm) {
  return std::make_shared<SoftmaxOperation>(SoftmaxKind{logarithm, false}, dim);
}

}  // namespace ostraka::detail::math
