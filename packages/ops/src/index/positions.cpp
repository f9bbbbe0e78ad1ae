// Operations that depend on where an element is.
#include <ostraka/ops/indexing.hpp>

#include "math/passes.hpp"
#include "ops/refit.hpp"
#include "position_passes.hpp"
#include "shape/shape_operation.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka::detail {
namespace indexing {
namespace {

class TrilKernel final : public PieceKernel {
 public:
  explicit TrilKernel(std::int64_t diagonal) : diagonal_(diagonal) {}

  bool works_in_place() const override { return true; }

  void run(const Execution& exec, const PieceCall& call) override {
    if (!passes_) reserve(call);
    const Launcher launcher(exec, math::runs_on_device(call));
    const std::array operands{math::array_of(*call.inputs[0]), PassArray::position()};
    passes_->run(launcher,
                 make_pass(formula<formulas::LowerTriangle>(call.result.element_type()), operands,
                           math::array_of(call.result)),
                 2, -diagonal_);
    launcher.finish();
  }

  void reserve(const PieceCall& call) override {
    std::vector<std::int64_t> column_less_row(call.result.dims() - 2);
    column_less_row.insert(column_less_row.end(), {-1, 1});
    passes_.emplace(call.result.sharding(), call.result.mesh().rank(), column_less_row);
  }

 private:
  std::int64_t diagonal_;
  std::optional<PositionPasses> passes_;
};

class Tril final : public PieceOperation {
 public:
  explicit Tril(std::int64_t diagonal)
      : diagonal_(std::clamp(diagonal, -max_tensor_bytes, max_tensor_bytes)) {}

  std::string name() const override { return shapes::call_name("tril", {diagonal_}); }
  DimRule dim_rule(std::span<const Extents> shapes) const override {
    if (shapes[0].size() < 2) throw ShardingError("it takes two dims or more");
    return shapes::same_dims(shapes[0]);
  }
  ElementType result_type(std::span<const ElementType> types) const override {
    return formula<formulas::LowerTriangle>().result_for(types[0]);
  }
  Linearity linearity() const override { return Linearity::in_all_at_once; }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& /*shardings*/,
                                            std::span<const ElementType> /*types*/,
                                            Space /*space*/) const override {
    return std::make_unique<TrilKernel>(diagonal_);
  }

  Value gradient(std::span<const Value> /*inputs*/, const Value& /*result*/,
                 const Value& result_gradient, int /*input*/) const override {
    return tril(result_gradient, diagonal_);
  }

 private:
  std::int64_t diagonal_;
};

}  // namespace
}  // namespace indexing

OperationPtr tril_operation(std::int64_t diagonal) {
  return std::make_shared<indexing::Tril>(diagonal);
}

void fill_with_positions(const Execution& exec, const AnyShardedView& view) {
  const Tensor& target = tensor_of(view);
  if (!target.mesh.contains_me()) return;
  Form form = target.piece;
  form.type = type_of<std::int64_t>;
  const Sharding whole = without_partials(target.sharding);
  const bool is_direct = target.piece.type == form.type && whole == target.sharding;
  const AnyShardedView positions = is_direct ? view
                                             : allocate("arange", target.mesh, whole.global_shape(),
                                                        whole, form, Contents::uninitialized);
  const Launcher launcher(exec, takes_device_path(target.mesh, view.space()));
  PositionPasses(whole, target.mesh.rank())
      .run(launcher,
           make_pass(formula<formulas::Copy>(form.type), std::array{PassArray::position()},
                     math::array_of(positions)),
           1);
  launcher.finish();
  if (!is_direct) move_unchecked(exec, positions, view);
}

}  // namespace ostraka::detail
