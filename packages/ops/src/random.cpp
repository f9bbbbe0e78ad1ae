#include <cmath>
#include <ostraka/ops/random.hpp>
#include <ostraka/view/detail/open_requests.hpp>

#include "kernels/random/random_formula.hpp"
#include "kernels/types/arithmetic.hpp"
#include "math/passes.hpp"
#include "position_passes.hpp"
#include "view/copier.hpp"
#include "view/describe.hpp"
#include "view/lifetime.hpp"

namespace ostraka::detail::draws {
namespace {

/// The `P` of which this rank's term is the identity, as after a move from `R`.
std::optional<ReduceOp> identity_held(const AnyShardedView& view) {
  if (exposes_terms(view)) return {};
  const Mesh& mesh = view.mesh();
  for (int axis = 0; axis < mesh.shape().axes(); ++axis) {
    const Placement& placement = view.sharding().placements()[axis];
    if (!placement.is_partial() || mesh.shape().coordinate(mesh.rank(), axis) == 0) continue;
    if (placement.op() == ReduceOp::sum || placement.op() == ReduceOp::prod) return placement.op();
  }
  return {};
}

void fill_with(const Execution& exec, const AnyShardedView& view, const Draw& draw) {
  const Piece& piece = tensor_of(view).piece;
  if (piece.elements() == 0) return;
  finish_requests(exec.device, view, Access::write);
  if (const std::optional<ReduceOp> op = identity_held(view)) {
    return Copier(view.space()).fill_with_identity(exec, piece, *op);
  }
  const TypedFormula formula = random_formula(draw, piece.type);
  const Launcher launcher(exec, takes_device_path(view.mesh(), view.space()));
  PositionPasses(view.sharding(), view.mesh().rank())
      .run(launcher, make_pass(formula, std::array{PassArray::position()}, math::array_of(piece)),
           1);
  launcher.finish();
}

[[noreturn]] void refuse(const char* name, const AnyShardedView& view, const std::string& problem) {
  throw ShardingError(std::string(name) + " of " + describe(tensor_of(view)) + ": " + problem);
}

void require_fillable(const char* name, const AnyShardedView& view) {
  require_kokkos();
  const Piece& piece = tensor_of(view).piece;
  if (piece.read_only) refuse(name, view, "it is a View of const, an expansion or a copied slice");
  if (!is_inexact(piece.type)) {
    refuse(name, view, "it takes floating-point or complex elements; fill such a View and cast it");
  }
}

/// The next value of `Part`, upwards or downwards.
template <class Part>
Part neighbour(Part value, bool upwards) {
  using Bits =
      std::conditional_t<sizeof(Part) == 2, std::uint16_t,
                         std::conditional_t<sizeof(Part) == 4, std::uint32_t, std::uint64_t>>;
  if (value == 0) return same_bits<Part>(Bits(upwards ? 1 : 1 | Bits{1} << (8 * sizeof(Bits) - 1)));
  return same_bits<Part>(
      static_cast<Bits>(same_bits<Bits>(value) + ((value > 0) == upwards ? 1 : -1)));
}

template <class Part>
Draw uniform_draw(const AnyShardedView& view, std::uint64_t seed, double low, double high) {
  using Real = Accumulator<Part>;
  auto least = static_cast<Part>(low);
  auto most = static_cast<Part>(high);
  const Real width = static_cast<Real>(high) - static_cast<Real>(low);
  if (!(low <= high) || !std::isfinite(width) || !std::isfinite(Real{most} - Real{least})) {
    refuse("fill_uniform", view, "give low <= high, with a difference that the elements can hold");
  }
  if (low < high) {
    if (Real{least} < low) least = neighbour(least, true);
    if (Real{most} >= high) most = neighbour(most, false);
    if (least > most) refuse("fill_uniform", view, "its type has no value from low to high");
  }
  return {.seed = seed,
          .normal = false,
          .offset = low,
          .scale = width,
          .least = Real{least},
          .most = Real{most}};
}

template <class Part>
Draw normal_draw(const AnyShardedView& view, std::uint64_t seed, double mean, double deviation) {
  using Real = Accumulator<Part>;
  const bool has_two_parts = holds_complex(view.element_type());
  const double scale = deviation * (has_two_parts ? std::sqrt(0.5) : 1);
  if (!std::isfinite(Real(mean)) || !std::isfinite(Real(scale)) || deviation < 0) {
    refuse("fill_normal", view, "give a finite mean, and a finite deviation that is not negative");
  }
  return {seed, true, mean, scale, has_two_parts ? 0 : mean};
}

}  // namespace
}  // namespace ostraka::detail::draws

namespace ostraka {

void detail::run_fill_uniform(const Execution& exec, const AnyShardedView& view, std::uint64_t seed,
                              double low, double high) {
  using namespace draws;
  require_fillable("fill_uniform", view);
  with_type_of<kinds::inexact | kinds::short_floats>(view.element_type(), [&]<class T>(TypeTag<T>) {
    fill_with(exec, view, uniform_draw<RealOf<T>>(view, seed, low, high));
  });
}

void detail::run_fill_normal(const Execution& exec, const AnyShardedView& view, std::uint64_t seed,
                             double mean, double deviation) {
  using namespace draws;
  require_fillable("fill_normal", view);
  with_type_of<kinds::inexact | kinds::short_floats>(view.element_type(), [&]<class T>(TypeTag<T>) {
    fill_with(exec, view, normal_draw<RealOf<T>>(view, seed, mean, deviation));
  });
}

void fill_uniform(const AnyShardedView& view, std::uint64_t seed, double low, double high) {
  detail::run_fill_uniform({}, view, seed, low, high);
}

void fill_normal(const AnyShardedView& view, std::uint64_t seed, double mean, double deviation) {
  detail::run_fill_normal({}, view, seed, mean, deviation);
}

}  // namespace ostraka
