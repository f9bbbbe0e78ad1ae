#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/shape_operations.hpp>

#include "ops/piece_operation.hpp"
#include "ops/refit.hpp"
#include "pipeline.hpp"
#include "view/device_path.hpp"

namespace ostraka::detail {
namespace fft {
namespace {

struct PlannedRoute {
  Transform transform;
  ElementType complex;
  Route route;
};

class FftKernel final : public PieceKernel {
 public:
  explicit FftKernel(std::shared_ptr<const PlannedRoute> plan) : plan_(std::move(plan)) {}

  void run(const Execution& exec, const PieceCall& call) override {
    prepare(call);
    pipeline_->run(exec, *resources_, *call.inputs[0], call.result);
    if (!is_kept_) resources_->release(exec);
  }

  void reserve(const PieceCall& call) override {
    if (!std::exchange(is_kept_, true)) pipeline_.reset();
    prepare(call);
    pipeline_->reserve(*resources_, *call.inputs[0], call.result);
  }

  /// Each panel of a move lists its peers.
  std::int64_t footprint() const override {
    const std::vector<Stage>& stages = plan_->route.stages;
    std::int64_t peers = 0;
    for (std::size_t k = 1; k < stages.size(); ++k) {
      const Sharding &from = stages[k - 1].after, &to = stages[k].before;
      const Grid grid(to.mesh_shape());
      peers += from.mesh_shape() == to.mesh_shape() ? grid.count(estimate_change(from, to).along)
                                                    : grid.positions;
    }
    return 2048 * peers;
  }

  std::vector<ImplicitMove> exchanges() const override {
    const std::vector<Stage>& stages = plan_->route.stages;
    std::vector<ImplicitMove> moves;
    for (std::size_t k = 0; k + 1 < stages.size(); ++k) {
      const Sharding &from = stages[k].after, &to = stages[k + 1].before;
      moves.push_back(
          {stages[k].dims == 0 ? ImplicitMove::Of::input : ImplicitMove::Of::intermediate, 0, from,
           to, from.mesh_shape() != to.mesh_shape() || change_between(from, to) == Change::sent,
           plan_->complex.bytes / (stages[k].real_after ? 2 : 1)});
    }
    return moves;
  }

 private:
  void prepare(const PieceCall& call) {
    if (pipeline_) return;
    const Tensor& result = tensor_of(call.result);
    const Space space = call.result.space();
    resources_.emplace(plan_->complex, space, takes_device_path(result.mesh, space));
    pipeline_.emplace(plan_->transform, plan_->complex, plan_->route, tensor_of(*call.inputs[0]),
                      result, is_kept_);
  }

  std::shared_ptr<const PlannedRoute> plan_;
  std::optional<Resources> resources_;
  std::optional<Pipeline> pipeline_;
  bool is_kept_ = false;
};

/// Scales the modes whose conjugates a real transform leaves out.
Value scale_paired_modes(const Value& modes, int dim, std::int64_t real_extent, double factor) {
  const std::int64_t end = (real_extent + 1) / 2;
  return concat({slice(modes, dim, 0, 1), slice(modes, dim, 1, end) * factor,
                 slice(modes, dim, end, modes.extent(dim))},
                dim);
}

class FftOperation final : public PieceOperation {
 public:
  FftOperation(Kind kind, bool scaled, std::optional<Extents> dims, std::int64_t real_extent)
      : kind_(kind), scaled_(scaled), dims_(std::move(dims)), real_extent_(real_extent) {}

  std::string name() const override {
    constexpr const char* names[] = {"fftn", "ifftn", "rfftn", "irfftn"};
    const bool is_backward = kind_ == Kind::backward || kind_ == Kind::to_real;
    return names[static_cast<int>(kind_)] + (dims_ ? " over " + to_string(*dims_) : "") +
           (kind_ == Kind::to_real ? " to " + std::to_string(real_extent_) : "") +
           (scaled_ == is_backward ? ""
            : scaled_              ? " scaled"
                                   : " unscaled");
  }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    const Transform transform = transform_of(shapes[0]);
    const int rank = static_cast<int>(shapes[0].size());
    DimRule rule;
    rule.inputs.emplace_back();
    for (int dim = 0; dim < rank; ++dim) {
      const int label = dim == transform.real_dim ? rank : dim;
      rule.inputs[0].push_back({dim});
      rule.result.push_back(label);
      rule.extents[dim] = shapes[0][dim];
      rule.extents[label] = transform.shape_with(0)[dim];
      if (has_dim(transform.dims, dim)) rule.coupled |= 1U << dim | 1U << label;
    }
    return rule;
  }
  int result_dims(std::span<const Extents> shapes) const override {
    return static_cast<int>(shapes[0].size());
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    const ElementType complex = complex_type(kind_, types[0]);
    return kind_ == Kind::to_real ? real_type(complex) : complex;
  }
  Linearity linearity() const override { return Linearity::none; }

  Shardings shardings(const Signature& signature) const override {
    const Sharding& given = signature.inputs[0];
    PlannedRoute plan{
        transform_of(given.global_shape()), complex_type(kind_, signature.types[0]), {}};
    has_device&& signature.space == Space::device ? require_device_library()
                                                  : require_host_library();
    std::optional<End> wanted;
    if (signature.output && !signature.output->has_partial()) wanted = End{*signature.output};
    plan.route = choose_route(plan.transform, plan.complex, {given}, wanted, Rates(signature),
                              signature.policy);
    const Sharding result = wanted ? wanted->sharding : plan.route.stages.back().after;
    return {{given}, result, std::make_shared<const PlannedRoute>(std::move(plan))};
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> /*types*/,
                                            Space /*space*/) const override {
    return std::make_unique<FftKernel>(
        std::static_pointer_cast<const PlannedRoute>(shardings.plan));
  }

  /// The adjoint has the other sign and the same scale.
  Value gradient(std::span<const Value> inputs, const Value& /*result*/,
                 const Value& result_gradient, int /*input*/) const override {
    const Transform transform = transform_of(inputs[0].shape());
    const int dim = transform.real_dim;
    const std::int64_t extent = dim < 0 ? 0 : transform.shape[dim];
    const auto adjoint = [&](Kind kind, const Value& of) {
      return record(std::make_shared<FftOperation>(kind, scaled_, dims_, extent), {of});
    };
    if (kind_ == Kind::from_real)
      return adjoint(Kind::to_real, scale_paired_modes(result_gradient, dim, extent, 0.5));
    if (kind_ == Kind::to_real)
      return scale_paired_modes(adjoint(Kind::from_real, result_gradient), dim, extent, 2);
    return adjoint(kind_ == Kind::forward ? Kind::backward : Kind::forward, result_gradient);
  }

 private:
  Transform transform_of(const Extents& shape) const {
    return {kind_, scaled_, shape, dims_, real_extent_};
  }

  Kind kind_;
  bool scaled_;
  std::optional<Extents> dims_;
  std::int64_t real_extent_;
};

}  // namespace
}  // namespace fft

OperationPtr fft_operation(FftCall call, const math::Dims* dims, std::int64_t real_extent) {
  constexpr fft::Kind kinds[] = {fft::Kind::forward, fft::Kind::backward, fft::Kind::from_real,
                                 fft::Kind::to_real};
  return std::make_shared<fft::FftOperation>(
      kinds[static_cast<int>(call)], call == FftCall::ifftn || call == FftCall::irfftn,
      dims != nullptr ? std::optional(dims->values()) : std::nullopt, real_extent);
}

}  // namespace ostraka::detail
