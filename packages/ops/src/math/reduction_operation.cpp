#include <cmath>
#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/reductions.hpp>
#include <ostraka/ops/shape_operations.hpp>

#include "reduction_kernels.hpp"
#include "rules.hpp"
#include "statistic.hpp"

namespace ostraka::detail::math {
namespace {

/// What a reduction's gradient is made from. All of it broadcasts against the input.
struct Reduced {
  const Value& input;
  Value result;  ///< Empty unless the reduction `reads_result`.
  Value gradient;
  const Extents& dims;
  double count;  ///< Of the elements in a row.
  double correction;
};

Value spread(const Value& value, const Extents& shape) {
  return value.shape() == shape ? value : expand(value, shape);
}

Value sum_gradient(const Reduced& step) { return spread(step.gradient, step.input.shape()); }

Value mean_gradient(const Reduced& step) {
  return spread(step.gradient / step.count, step.input.shape());
}

/// The product of the others, which takes no division by a zero.
Value prod_gradient(const Reduced& step) {
  const auto sum_of_others = [&](const Value& x) { return ostraka::sum(x, step.dims, true) - x; };
  const Value is_zero = eq(step.input, 0);
  const Value zeros = sum_of_others(cast<std::int64_t>(is_zero));
  const auto product_of_others = [&](const Value& x) {
    return ostraka::prod(x, step.dims, true) / x;
  };
  const Value factors = one_for_zero(step.input);
  // A lone zero stays a factor, since the second derivative depends on it.
  const Value lone_zero = sum_of_others(where(is_zero, step.input, 0));
  const Value is_infinite_or_nan = ne(step.input * 0, 0);
  const Value by_lone_zero = product_of_others(where(is_infinite_or_nan, 1, factors)) * lone_zero;
  const Value beside_zeros = where(eq(sum_of_others(cast<std::int64_t>(is_infinite_or_nan)), 0),
                                   where(eq(zeros, 1), by_lone_zero, 0), NAN);
  const Value others = where(eq(zeros, 0), product_of_others(factors), beside_zeros);
  return step.gradient * ostraka::conj(others);
}

/// Equal extremes share it. A row with a NaN has none, and gets NaN.
Value tied_gradient(const Reduced& step) {
  const Value wins = eq(step.input, step.result);
  const Value ties = ostraka::sum(cast<std::int64_t>(wins), step.dims, true);
  const ElementType type = step.input.element_type();
  return step.gradient / cast(ties, type) * cast(wins, type);
}

Value norm_gradient(const Reduced& step) {
  const ElementType type = step.input.element_type();
  const auto widened = [&](const Value& x) { return holds_complex(type) ? cast(x, type) : x; };
  return widened(step.gradient) * (step.input / widened(one_for_zero(step.result)));
}

Value var_gradient(const Reduced& step) {
  return (step.input - ostraka::mean(step.input, step.dims, true)) *
         (step.gradient * (2 / std::max(step.count - step.correction, 0.0)));
}

struct ReductionRecord {
  const char* name;
  ReduceOp op;
  const Formula& (*types)();  ///< It takes and gives those of this formula.
  Value (*gradient)(const Reduced& step);
  bool reads_result = false;
};

/// In the order of `Reduction`.
constexpr ReductionRecord reduction_records[] = {
    {"sum", ReduceOp::sum, formula<formulas::Copy>, sum_gradient},
    {"mean", ReduceOp::sum, formula<formulas::Exp>, mean_gradient},
    {"prod", ReduceOp::prod, formula<formulas::Copy>, prod_gradient},
    {"max", ReduceOp::max, formula<formulas::Relu>, tied_gradient, true},
    {"min", ReduceOp::min, formula<formulas::Relu>, tied_gradient, true},
    {"argmax", ReduceOp::max, formula<formulas::Position>, nullptr},
    {"argmin", ReduceOp::min, formula<formulas::Position>, nullptr},
    {"norm", ReduceOp::sum, formula<formulas::ScaledSquare>, norm_gradient, true},
    {"var", ReduceOp::sum, formula<formulas::SquaredGap>, var_gradient}};

class ReductionOperation final : public PieceOperation {
 public:
  ReductionOperation(Reduction kind, const Dims* dims, bool keepdim, double correction)
      : kind_(kind),
        record_(reduction_records[static_cast<int>(kind)]),
        keepdim_(keepdim),
        correction_(correction) {
    if (dims != nullptr) dims_ = dims->values();
  }

  std::string name() const override {
    if (!dims_) return record_.name;
    return record_.name + to_string(*dims_) + (keepdim_ ? " keepdim" : "") +
           (correction_ != 1 ? " correction " + shortest_text(correction_) : "");
  }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    DimRule rule = broadcast_rule(shapes);
    const int dims = static_cast<int>(shapes[0].size());
    const DimSet reduced = reduced_of(dims);
    if ((record_.op == ReduceOp::max || record_.op == ReduceOp::min) && count_in(shapes[0]) == 0) {
      throw ShardingError(
          "there is no extreme of no elements; reduce over dims that are not empty");
    }
    rule.result.clear();
    for (int dim = 0; dim < dims; ++dim) {
      rule.extents[dims + dim] = 1;
      if (!has_dim(reduced, dim)) {
        rule.result.push_back(dim);
      } else if (keepdim_) {
        rule.result.push_back(dims + dim);
      }
    }
    rule.reduction = record_.op;
    if (exchanges_statistics()) rule.coupled = reduced;
    return rule;
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    return record_.types().result_for(types[0]);
  }

  Linearity linearity() const override {
    return exchanges_statistics() ? Linearity::none : Linearity::in_all_at_once;
  }
  bool passes_terms(int /*input*/, ReduceOp op, std::span<const ElementType> types) const override {
    return record_.op == (op == ReduceOp::avg ? ReduceOp::sum : op) &&
           !finishes_in_float(record_.op, types[0]);
  }

  Shardings shardings(const Signature& signature) const override {
    return exchanges_statistics() || finishes_in_float(record_.op, signature.types[0])
               ? shardings_keeping_cuts(*this, signature)
               : Operation::shardings(signature);
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> types,
                                            Space /*space*/) const override {
    const Sharding& rows = shardings.inputs[0];
    Fold fold{record_.op, reduced_of(rows.dims())};
    if (kind_ == Reduction::norm) return norm_kernel(rows, fold.dims, types[0]);
    if (kind_ == Reduction::var)
      return variance_kernel(rows, fold.dims, types[0], count_in(rows.global_shape()), correction_);
    if (exchanges_statistics()) return index_kernel(rows, fold, types[0]);
    if (kind_ == Reduction::mean) fold.divisor = count_in(rows.global_shape());
    if (finishes_in_float(fold.op, types[0]))
      return float_fold_kernel(rows, fold, formula<formulas::Copy>());
    return fold_kernel(fold, types[0]);
  }

  Value gradient(std::span<const Value> inputs, const Value& result, const Value& result_gradient,
                 int /*input*/) const override {
    const Value& input = inputs[0];
    if (record_.gradient == nullptr || !is_inexact(input.element_type())) return {};
    Extents dims;
    for (int dim = 0; dim < input.dims(); ++dim) {
      if (has_dim(reduced_of(input.dims()), dim)) dims.push_back(dim);
    }
    // Broadcasting itself supplies the leading dims.
    const auto aligned = [&](Value value) {
      int leading = 0;
      for (const std::int64_t dim : dims) {
        if (dim == leading) {
          ++leading;
        } else if (!keepdim_) {
          value = unsqueeze(value, static_cast<int>(dim) - leading);
        }
      }
      return value;
    };
    return record_.gradient({input, record_.reads_result ? aligned(result) : Value(),
                             aligned(result_gradient), dims, count_in(input.shape()), correction_});
  }

 private:
  bool exchanges_statistics() const { return kind_ >= Reduction::argmax; }
  DimSet reduced_of(int dims) const { return dims_ ? dim_set(*dims_, dims) : (1U << dims) - 1; }

  double count_in(const Extents& shape) const {
    const int dims = static_cast<int>(shape.size());
    double count = 1;
    for (int dim = 0; dim < dims; ++dim) {
      if (has_dim(reduced_of(dims), dim)) count *= static_cast<double>(shape[dim]);
    }
    return count;
  }

  Reduction kind_;
  const ReductionRecord& record_;
  std::optional<Extents> dims_;
  bool keepdim_;
  double correction_;
};

}  // namespace

OperationPtr reduction_record(Reduction reduction, const Dims* dims, bool keepdim,
                              double correction) {
  return std::make_shared<ReductionOperation>(reduction, dims, keepdim, correction);
}

}  // namespace ostraka::detail::math
