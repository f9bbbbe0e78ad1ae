#include "reduction_kernels.hpp"

#include "statistic.hpp"

namespace ostraka::detail::math {

/// Turns row-major numbers among a piece's elements along some dims into those among the tensor's.
/// Both ascend together, so the first stays the first.
struct ToGlobalIndex {
  std::int64_t* indices;
  IndexMap map;
  int dims = 0;
  int dim[max_dims] = {};  ///< The last first.
  std::int64_t local_extent[max_dims] = {};
  std::int64_t global_extent[max_dims] = {};

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    std::int64_t local = indices[row], global = 0, stride = 1;
    if (local == formulas::nowhere) return;
    for (int k = 0; k < dims; ++k) {
      global += stride * map.global(dim[k], local % local_extent[k]);
      stride *= global_extent[k];
      local /= local_extent[k];
    }
    indices[row] = global;
  }
};

namespace {

void to_global_indices(const Execution& exec, const AnyShardedView& tensor, const IndexMap& map,
                       DimSet dims, const AnyShardedView& indices) {
  ToGlobalIndex convert{static_cast<std::int64_t*>(indices.data()), map};
  for (int dim = tensor.dims() - 1; dim >= 0; --dim) {
    if (!has_dim(dims, dim)) continue;
    convert.dim[convert.dims] = dim;
    convert.local_extent[convert.dims] = tensor.local_extent(dim);
    convert.global_extent[convert.dims++] = tensor.extent(dim);
  }
  const std::int64_t rows = tensor_of(indices).piece.elements();
  launcher_for(exec, indices.space())
      .for_each("ostraka::index", rows, 2 * sizeof(std::int64_t), convert);
}

class PlainFoldKernel final : public PieceKernel {
 public:
  PlainFoldKernel(const Fold& fold, const TypedFormula& formula) : fold_(fold), formula_(formula) {}

  bool scales() const override { return true; }
  void run(const Execution& exec, const PieceCall& call) override {
    Passes(exec, call).fold(formula_, Sources(call), fold_, call.result);
  }
  void reserve(const PieceCall& call) override { Passes::reserve(call); }

 private:
  Fold fold_;
  const TypedFormula& formula_;
};

class FloatFoldKernel final : public StatisticsKernel {
 public:
  FloatFoldKernel(Statistic total, DimSet dims, const TypedFormula& formula)
      : dims_(dims), formula_(formula) {
    statistics_.push_back(std::move(total));
  }

  void run(const Execution& exec, const PieceCall& call) override {
    const Statistic& statistic = statistics_[0];
    const AnyShardedView total =
        statistic.combine(exec, call, statistic.terms(exec, call, formula_, Sources(call)));
    Passes(exec, call)
        .map(formula<formulas::Copy>(total.element_type()), {total}, call.result, dims_);
  }

 private:
  DimSet dims_;
  const TypedFormula& formula_;
};

class IndexKernel final : public StatisticsKernel {
 public:
  IndexKernel(const Sharding& rows, const Fold& extreme, ElementType type)
      : dims_(extreme.dims), type_(computed_as(type)) {
    statistics_.emplace_back(rows, extreme, type_);
    statistics_.emplace_back(rows, Fold{ReduceOp::min, dims_}, element_type_of<std::int64_t>);
  }

  void run(const Execution& exec, const PieceCall& call) override {
    const AnyShardedView& x = *call.inputs[0];
    const AnyShardedView extreme = statistics_[0](exec, call, formula<formulas::Copy>(type_), {x});
    const Statistic& first = statistics_[1];
    const AnyShardedView own = first.terms(exec, call, formula<formulas::Position>(type_),
                                           {x, extreme, PassArray::position()});
    if (first.is_shared()) to_global_indices(exec, x, map_ ? *map_ : x.index_map(), dims_, own);
    const AnyShardedView index = first.combine(exec, call, own);
    Passes(exec, call)
        .map(formula<formulas::Copy>(index.element_type()), {index}, call.result, dims_);
  }

  void reserve(const PieceCall& call) override {
    StatisticsKernel::reserve(call);
    map_ = call.inputs[0]->index_map();
  }

 private:
  DimSet dims_;
  ElementType type_;
  std::optional<IndexMap> map_;  ///< Making one allocates.
};

class NormKernel final : public StatisticsKernel {
 public:
  NormKernel(const Sharding& rows, DimSet dims, ElementType type)
      : dims_(dims), type_(type), real_(formula<formulas::Abs>(type).types[result_tensor]) {
    statistics_.emplace_back(rows, Fold{ReduceOp::max, dims}, real_);
    statistics_.emplace_back(rows, Fold{ReduceOp::sum, dims}, real_);
  }

  void run(const Execution& exec, const PieceCall& call) override {
    const AnyShardedView& x = *call.inputs[0];
    const AnyShardedView peak = statistics_[0](exec, call, formula<formulas::Abs>(type_), {x});
    const AnyShardedView squares =
        statistics_[1](exec, call, formula<formulas::ScaledSquare>(type_), {x, peak});
    Passes(exec, call)
        .map(formula<formulas::UnscaledRoot>(real_), {squares, peak}, call.result, dims_);
  }

 private:
  DimSet dims_;
  ElementType type_;
  ElementType real_;
};

class VarianceKernel final : public StatisticsKernel {
 public:
  VarianceKernel(const Sharding& rows, DimSet dims, ElementType type, double count, double divisor)
      : dims_(dims),
        type_(computed_as(type)),
        real_(formula<formulas::SquaredGap>(type).types[result_tensor]) {
    statistics_.emplace_back(rows, Fold{ReduceOp::sum, dims, count}, type_);
    statistics_.emplace_back(rows, Fold{ReduceOp::sum, dims}, real_);
    divisor_.real = divisor;
  }

  void run(const Execution& exec, const PieceCall& call) override {
    const AnyShardedView& x = *call.inputs[0];
    const AnyShardedView mean = statistics_[0](exec, call, formula<formulas::Copy>(type_), {x});
    const AnyShardedView squares =
        statistics_[1](exec, call, formula<formulas::SquaredGap>(type_), {x, mean});
    Passes(exec, call)
        .map(formula<formulas::Div>(real_), {squares, PassArray::constant(divisor_, real_)},
             call.result, dims_);
  }

 private:
  DimSet dims_;
  ElementType type_;
  ElementType real_;
  Number divisor_;
};

}  // namespace

std::unique_ptr<PieceKernel> fold_kernel(const Fold& fold, ElementType type) {
  return std::make_unique<PlainFoldKernel>(fold, formula<formulas::Copy>(type));
}

std::unique_ptr<PieceKernel> float_fold_kernel(const Sharding& rows, const Fold& fold,
                                               const Formula& values) {
  const TypedFormula& formula = values.of(element_type_of<float>);
  Statistic total(rows, fold, element_type_of<float>);
  if (!total.is_shared()) return std::make_unique<PlainFoldKernel>(fold, formula);
  return std::make_unique<FloatFoldKernel>(std::move(total), fold.dims, formula);
}

std::unique_ptr<PieceKernel> index_kernel(const Sharding& rows, const Fold& extreme,
                                          ElementType type) {
  return std::make_unique<IndexKernel>(rows, extreme, type);
}

std::unique_ptr<PieceKernel> norm_kernel(const Sharding& rows, DimSet dims, ElementType type) {
  return std::make_unique<NormKernel>(rows, dims, type);
}

std::unique_ptr<PieceKernel> variance_kernel(const Sharding& rows, DimSet dims, ElementType type,
                                             double count, double correction) {
  return std::make_unique<VarianceKernel>(rows, dims, type, count,
                                          std::max(count - correction, 0.0));
}

}  // namespace ostraka::detail::math
