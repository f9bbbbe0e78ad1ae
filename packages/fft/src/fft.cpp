#include <ostraka/fft/fft.hpp>

#include "pipeline.hpp"
#include "sharding/units.hpp"
#include "view/call_arguments.hpp"
#include "view/device_path.hpp"
#include "view/engine/call.hpp"
#include "view/engine/footprint.hpp"
#include "view/lifetime.hpp"

namespace ostraka {
namespace detail::fft {
namespace {

End end_of(const Tensor& tensor) { return {tensor.sharding, tensor.cover != nullptr}; }

void require_pair(const Transform& transform, ElementType complex, const Tensor& field,
                  const Tensor& spectrum) {
  if (field.mesh != spectrum.mesh || field.piece.memory->space != spectrum.piece.memory->space)
    throw ShardingError("both must have one mesh and one memory space; redistribute one first");
  if (spectrum.piece.type != complex || spectrum.sharding.global_shape() != transform.complex_shape)
    throw ShardingError("the spectrum must be " + to_string(complex) + " " +
                        to_string(transform.complex_shape));
}

}  // namespace
}  // namespace detail::fft

struct Fft::State {
  State(const Fields& fields, const Fields& spectra, const std::optional<detail::Extents>& dims);
  void plan(const AnyShardedView& field, const AnyShardedView& spectrum,
            const std::optional<detail::Extents>& dims);
  void check(bool is_inverse, const Fields& sources, const Fields& targets) const;

  Mesh mesh;
  std::vector<detail::EndForm> ends;  ///< The field's, then the spectrum's.
  std::string name = "Fft";
  bool knows_shapes = true;  ///< A rank outside the mesh may not.
  // Only on members of the mesh.
  std::optional<detail::fft::Resources> resources;
  std::optional<detail::fft::Pipeline> pipelines[2];
  double seconds = 0;
  std::string why_no_inverse;  ///< Boxes that overlap or leave gaps can only be a target.
};

Fft::State::State(const Fields& fields, const Fields& spectra,
                  const std::optional<detail::Extents>& dims) {
  if (fields.size() == 0 || spectra.size() == 0)
    throw ShardingError("Fft: a plan needs a View at each end");
  const detail::Tensor &field = detail::tensor_of(fields[0]),
                       &spectrum = detail::tensor_of(spectra[0]);
  detail::require_kokkos();
  mesh = field.mesh;
  ends = {detail::EndForm(field), detail::EndForm(spectrum)};
  knows_shapes = field.shape_known && spectrum.shape_known;
  if (!knows_shapes) return;
  detail::with_subject([&] { return "Fft from " + describe(field) + " to " + describe(spectrum); },
                       [&] { plan(fields[0], spectra[0], dims); });
}

void Fft::State::plan(const AnyShardedView& field_view, const AnyShardedView& spectrum_view,
                      const std::optional<detail::Extents>& dims) {
  using namespace detail;
  using namespace detail::fft;
  const Tensor &field = tensor_of(field_view), &spectrum = tensor_of(spectrum_view);
  const bool is_real = field.piece.type.kind == ElementKind::float32 ||
                       field.piece.type.kind == ElementKind::float64;
  const Transform forward(is_real ? Kind::from_real : Kind::forward, false,
                          field.sharding.global_shape(), dims, 0);
  const ElementType complex = complex_type(forward.kind, field.piece.type);
  require_pair(forward, complex, field, spectrum);
  name += " over dims " + describe_dims(forward.dims);
  const Space space = field.piece.memory->space;
  const bool on_device = takes_device_path(mesh, space);
  on_device ? require_device_library() : require_host_library();
  if (!mesh.contains_me()) return;

  const Rates rates(mesh.settings().cost_model, space);
  resources.emplace(complex, space, on_device);
  const Route there = choose_route(forward, complex, end_of(field), end_of(spectrum), rates);
  seconds = there.seconds;
  pipelines[0].emplace(forward, complex, there, field, spectrum, true);
  pipelines[0]->reserve(*resources, field_view, spectrum_view);

  Transform inverse = forward;
  inverse.kind = is_real ? Kind::to_real : Kind::backward;
  inverse.scaled = true;
  try {
    pipelines[1].emplace(inverse, complex,
                         choose_route(inverse, complex, end_of(spectrum), end_of(field), rates),
                         spectrum, field, true);
  } catch (const ShardingError& error) {
    why_no_inverse = error.what();
    return;
  }
  pipelines[1]->reserve(*resources, spectrum_view, field_view);
}

void Fft::State::check(bool is_inverse, const Fields& sources, const Fields& targets) const {
  if (is_inverse && !why_no_inverse.empty()) throw ShardingError(why_no_inverse);
  detail::require_pairs(sources, targets);
  for (int k = 0; k < sources.size(); ++k) {
    const detail::Tensor &source = detail::tensor_of(sources[k]),
                         &target = detail::tensor_of(targets[k]);
    for (const auto& [tensor, end] :
         {std::pair(&source, &ends[is_inverse]), {&target, &ends[!is_inverse]}}) {
      if ((knows_shapes ? end->fits(*tensor) : end->fits_but_for_sharding(*tensor)) &&
          tensor->mesh == mesh)
        continue;
      throw ShardingError("the plan is for " + to_string(end->type) + " " +
                          to_string(end->sharding) + " where " + describe(*tensor) +
                          " is given; that needs a plan of its own");
    }
    if (target.piece.read_only) throw ShardingError("a target is a View of const");
    for (int later = k + 1; later < sources.size(); ++later) {
      if (share_bytes(footprint_of(target.piece),
                      footprint_of(detail::tensor_of(sources[later]).piece)))
        throw ShardingError(
            "a target overlaps a later source, which would be lost; give it other memory");
    }
  }
}

Fft::Fft(const detail::MoveFields& field, const detail::MoveFields& spectrum)
    : state_(std::make_shared<State>(field, spectrum, std::nullopt)) {}

Fft::Fft(const detail::MoveFields& field, const detail::MoveFields& spectrum,
         const detail::math::Dims& dims)
    : state_(std::make_shared<State>(field, spectrum, dims.values())) {}

Fft::State& Fft::state() const {
  if (!state_) throw Error("this Fft is empty; assign it a plan first");
  return *state_;
}

void Fft::run(const detail::Execution& exec, bool is_inverse, const Fields& sources,
              const Fields& targets) const {
  using namespace detail;
  State& plan = state();
  require_kokkos();
  const ProfiledRegion region("ostraka::fft");
  CallArguments arguments(exec, Fingerprint() + plan.name + std::uint64_t{is_inverse});
  for (int k = 0; k < sources.size(); ++k) arguments.reads(sources[k]);
  for (int k = 0; k < targets.size(); ++k) arguments.writes(targets[k]);
  collectively(plan.mesh, arguments, [&] {
    const auto check = [&] {
      with_subject([&] { return plan.name; }, [&] { plan.check(is_inverse, sources, targets); });
    };
    if (plan.mesh.settings().check) {
      agree_on(plan.mesh, "Fft", [&] {
        check();
        std::string text = plan.name + (is_inverse ? ", inverse," : "");
        for (int k = 0; k < sources.size(); ++k)
          text += " from " + describe_form(tensor_of(sources[k])) + " to " +
                  describe_form(tensor_of(targets[k]));
        return text;
      });
    } else {
      check();
    }
    for (int k = 0; k < sources.size() && plan.resources; ++k)
      plan.pipelines[is_inverse]->run(exec, *plan.resources, sources[k], targets[k]);
  });
}

std::string Fft::explain() const {
  const State& plan = state();
  if (!plan.resources) return plan.name + ": this rank is outside the mesh\n";
  return plan.name + ": " + detail::with_unit(plan.seconds, "s") + " by the model\nforward:\n" +
         plan.pipelines[0]->explain() +
         (plan.pipelines[1] ? "inverse:\n" + plan.pipelines[1]->explain() : "") +
         "scratch: " + std::to_string(plan.resources->scratch_bytes()) + " bytes, and " +
         std::to_string(plan.resources->local.bytes()) + " for blocks of lines\n";
}

}  // namespace ostraka
