#include "ops/call_form.hpp"

#include <cmath>

#include "comm/mesh_state.hpp"
#include "kernels/copy/tile_job.hpp"
#include "ops/guard.hpp"
#include "view/describe.hpp"
#include "view/lifetime.hpp"

namespace ostraka::detail {
namespace {

bool shapes_are_known(const Call& call) {
  for (int k = 0; k < call.size(); ++k) {
    if (!call.input(k).shape_known) return false;
  }
  return call.into == nullptr || tensor_of(call.into->output).shape_known;
}

std::uint32_t number_classes_of(const Call& call) {
  return call.operation != nullptr ? call.operation->number_classes() : 0;
}

void require_same_place(const Tensor& first, const Tensor& other) {
  if (other.mesh != first.mesh) {
    throw ShardingError(in_quotes(other.label) + " is on mesh " + to_string(other.mesh) + ", but " +
                        in_quotes(first.label) + " is on another, " + to_string(first.mesh) +
                        "; redistribute them to one mesh");
  }
  if (other.piece.memory->space != first.piece.memory->space) {
    throw ShardingError(in_quotes(other.label) + " is in " + other.piece.memory->name() +
                        " memory, but " + in_quotes(first.label) + " is in " +
                        first.piece.memory->name() + "; redistribute them to one memory space");
  }
}

void require_writable(const Into& into) {
  const Tensor& output = tensor_of(into.output);
  if (output.piece.read_only) {
    throw ShardingError("the output is a View of const, an expansion or a copied slice");
  }
  if (into.is_plain()) return;
  if (!can_reduce(output.piece.type, ReduceOp::sum)) {
    throw ShardingError(to_string(output.piece.type) +
                        " cannot be scaled; leave out alpha and beta");
  }
  require_representable("alpha", into.alpha, output.piece.type);
  require_representable("beta", into.beta, output.piece.type);
  if (into.beta.is_zero()) return;
  for (const Placement& placement : output.sharding.placements()) {
    if (placement.op() == ReduceOp::sum || placement.op() == ReduceOp::avg) continue;
    throw ShardingError("nothing can be added to the terms of " + to_string(placement) +
                        "; make beta 0, or redistribute the output first");
  }
}

}  // namespace

CallForm::CallForm(const Call& call)
    : context_serial(state_of(call.input(0).mesh).context->serial()),
      ranks(state_of(call.input(0).mesh).ranks),
      space(call.input(0).piece.memory->space),
      number_classes(number_classes_of(call)),
      knows_shapes(shapes_are_known(call)) {
  require_kokkos();
  signature.space = space;
  signature.policy = {call.policy.only_if_needed || is_guarded(), call.policy.settled_axes};
  for (int k = 0; k < call.size(); ++k) {
    require_same_place(call.input(0), call.input(k));
    signature.inputs.push_back(call.input(k).sharding);
    signature.types.push_back(call.input(k).piece.type);
  }
  if (call.into == nullptr) return;
  require_same_place(call.input(0), tensor_of(call.into->output));
  signature.output = call.into->output.sharding();
  output_type = call.into->output.element_type();
}

bool CallForm::fits(const Call& call) const {
  const Mesh& mesh = call.input(0).mesh;
  const auto has_form = [&](const Tensor& tensor, const Sharding& sharding, ElementType type) {
    return tensor.sharding == sharding && tensor.piece.type == type &&
           tensor.piece.memory->space == space && tensor.mesh == mesh;
  };
  if (call.inputs.size() != signature.inputs.size() ||
      (call.into != nullptr) != signature.output.has_value() ||
      state_of(mesh).context->serial() != context_serial || state_of(mesh).ranks != ranks ||
      number_classes_of(call) != number_classes || shapes_are_known(call) != knows_shapes) {
    return false;
  }
  for (int k = 0; k < call.size(); ++k) {
    if (!has_form(call.input(k), signature.inputs[k], signature.types[k])) return false;
  }
  return !signature.output ||
         has_form(tensor_of(call.into->output), *signature.output, output_type);
}

void CallForm::check(const Call& call) const {
  if (!fits(call)) {
    std::string form = to_string(signature.types[0]);
    for (const Sharding& operand : signature.inputs) form += ", " + to_string(operand);
    form += signature.output ? ", into " + to_string(*signature.output) : ", without into";
    throw ShardingError("the plan is for " + form +
                        "; Views of another form need a plan of their own");
  }
  if (call.into != nullptr) require_writable(*call.into);
}

void require_same_type(const Tensor& first, const Tensor& other) {
  if (other.piece.type == first.piece.type) return;
  throw ShardingError(in_quotes(other.label) + " holds " + to_string(other.piece.type) + ", but " +
                      in_quotes(first.label) + " holds " + to_string(first.piece.type) +
                      "; cast one, or redistribute it into a View of the other type");
}

void require_representable(const std::string& name, const Multiplier& number, ElementType type) {
  const bool is_complex = type.kind >= ElementKind::complex64;
  const bool is_whole = number.is_integer ||
                        (std::trunc(number.real) == number.real && std::abs(number.real) < 0x1p63);
  if ((is_complex || number.imaginary == 0) && (is_whole || type.kind >= ElementKind::float16)) {
    return;
  }
  throw ShardingError(name + " is not a value of the elements' type, " + to_string(type));
}

Form result_form(const Call& call, ElementType type, int dims) {
  const Memory* memory = call.input(0).piece.memory;
  Order order = memory->defaults_to_left ? Order::left(dims) : Order::right(dims);
  for (int k = 0; k < call.size(); ++k) {
    const Piece& piece = call.input(k).piece;
    if (piece.dims < 2) continue;
    if (piece.strided) break;
    if (piece.dims == dims) order = piece.order;
    if (piece.order == Order::left(piece.dims)) order = Order::left(dims);
    if (piece.order == Order::right(piece.dims)) order = Order::right(dims);
    break;
  }
  return {type, dims, memory, false, false, order};
}

AnyShardedView allocate_like(const Tensor& like, const Sharding& sharding) {
  Form form = like.piece;
  if (form.strided) form.order = {};  // It comes from the strides, which differ between ranks.
  return allocate(like.label, like.mesh, sharding.global_shape(), sharding, form,
                  Contents::uninitialized);
}

Sharding empty_replicated(const Mesh& mesh, int dims) {
  return {mesh.shape(), Extents(dims, 0), std::vector<Placement>(mesh.shape().axes())};
}

AnyShardedView with_unknown_shape(const AnyShardedView& view) {
  Tensor unknown = tensor_of(view);
  unknown.shape_known = false;
  return AnyShardedView(std::move(unknown));
}

}  // namespace ostraka::detail
