#include "checked_call.hpp"

#include <cmath>
#include <sstream>

namespace ostraka::detail {
namespace {

void require_representable(const char* name, const Multiplier& factor, ElementType type) {
  const bool is_complex = type.kind >= ElementKind::complex64;
  const bool is_whole = factor.is_integer ||
                        (std::trunc(factor.real) == factor.real && std::abs(factor.real) < 0x1p63);
  if ((is_complex || factor.imaginary == 0) && (is_whole || type.kind >= ElementKind::float32))
    return;
  throw ShardingError(std::string(name) + " is not a value of the elements' type, " +
                      to_string(type));
}

}  // namespace

void require_alike(const Tensor& first, const Tensor& other) {
  if (other.mesh != first.mesh) {
    throw ShardingError(quoted(other.label) + " is on mesh " + to_string(other.mesh) + ", but " +
                        quoted(first.label) + " is on another, " + to_string(first.mesh) +
                        "; redistribute them to one mesh");
  }
  if (other.piece.type != first.piece.type) {
    throw ShardingError(quoted(other.label) + " holds " + to_string(other.piece.type) + ", but " +
                        quoted(first.label) + " holds " + to_string(first.piece.type) +
                        "; redistribute into a View of the other type, which converts it");
  }
  if (other.piece.memory->space != first.piece.memory->space) {
    throw ShardingError(quoted(other.label) + " is in " + other.piece.memory->name() +
                        " memory, but " + quoted(first.label) + " is in " +
                        first.piece.memory->name() + "; redistribute them to one memory space");
  }
}

void require_writable(const Into& into) {
  const Tensor& output = tensor_of(into.output);
  if (output.piece.read_only) throw ShardingError("the output is a View of const");
  require_representable("alpha", into.alpha, output.piece.type);
  require_representable("beta", into.beta, output.piece.type);
  if (into.beta.is_zero()) return;
  for (const Placement& placement : output.sharding.placements()) {
    if (placement.op() == ReduceOp::sum || placement.op() == ReduceOp::avg) continue;
    throw ShardingError("nothing can be added to the terms of " + to_string(placement) +
                        "; make beta 0, or redistribute the output first");
  }
}

std::string describe_call(const Operation& operation, const Call& call) {
  const auto describe_tensor = [](const Tensor& tensor) {
    return quoted(tensor.label) + " " + to_string(tensor.sharding.global_shape());
  };
  std::string text = operation.name();
  for (int k = 0; k < call.size(); ++k) {
    text += (k == 0 ? " of " : ", ") + describe_tensor(call.input(k));
  }
  if (call.into != nullptr) text += " into " + describe_tensor(tensor_of(call.into->output));
  return text;
}

std::string describe_for_ranks(const Operation& operation, const Call& call) {
  std::ostringstream text;
  text.precision(17);
  text << operation.name();
  for (int k = 0; k < call.size(); ++k) {
    text << (k == 0 ? " of " : "; ") << describe_form(call.input(k));
  }
  if (call.input(0).piece.memory->space == Space::device) text << " in device memory";
  if (const Into* into = call.into) {
    text << " into " << describe_form(tensor_of(into->output)) << ", with alpha and beta";
    for (const Multiplier& factor : {into->alpha, into->beta}) {
      text << ' ' << std::complex(factor.real, factor.imaginary);
    }
  }
  return text.str() + describe_guard();
}

}  // namespace ostraka::detail
