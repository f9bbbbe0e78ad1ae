#include "shape_operation.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka::detail {
namespace shapes {
namespace {

class CloneKernel final : public PieceKernel {
 public:
  explicit CloneKernel(Space space) : copier_(space) {}

  void run(const Execution& exec, const PieceCall& call) override {
    copier_.copy(exec, tensor_of(call.result).piece, call.input(0));
  }

 private:
  Copier copier_;
};

class Clone final : public ShapeOperation {
 public:
  explicit Clone(bool keeps_terms)
      : ShapeOperation(keeps_terms ? "clone" : "reduce"), keeps_terms_(keeps_terms) {}

  DimRule dim_rule(std::span<const Extents> shapes) const override { return same_dims(shapes[0]); }

  Shardings shardings(const Signature& signature) const override {
    const Sharding kept =
        keeps_terms_ ? signature.inputs[0] : without_partials(signature.inputs[0]);
    return {{kept}, kept};
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& /*shardings*/,
                                            std::span<const ElementType> /*types*/,
                                            Space space) const override {
    return std::make_unique<CloneKernel>(space);
  }

  Value gradient(std::span<const Value> /*inputs*/, const Value& /*result*/,
                 const Value& result_gradient, int /*input*/) const override {
    return result_gradient;
  }

 private:
  bool keeps_terms_;
};

}  // namespace
}  // namespace shapes

OperationPtr clone_operation(bool keeps_terms) {
  return std::make_shared<shapes::Clone>(keeps_terms);
}

}  // namespace ostraka::detail
