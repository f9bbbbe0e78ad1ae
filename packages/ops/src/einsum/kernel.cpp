#include <cmath>
#include <ostraka/comm/detail/mesh_state.hpp>

#include "describe.hpp"
#include "lifetime.hpp"
#include "runner.hpp"

namespace ostraka::detail {
namespace {

/// Views of one form may differ in their strides, and each set of those has its own program.
constexpr std::size_t most_programs = 8;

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

void require_representable(const char* name, const Scalar& factor, ElementType type) {
  const bool is_complex = type.kind >= ElementKind::complex64;
  const bool is_whole = factor.is_integer ||
                        (std::trunc(factor.real) == factor.real && std::abs(factor.real) < 0x1p63);
  if ((is_complex || factor.imaginary == 0) && (is_whole || type.kind >= ElementKind::float32))
    return;
  throw ShardingError(std::string(name) + " is not a value of the elements' type, " +
                      to_string(type));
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

/// False on a rank outside the mesh that has not been told a shape.
bool knows_shapes(const Call& call) {
  for (int k = 0; k < call.size(); ++k) {
    if (!call.input(k).shape_known) return false;
  }
  return call.into == nullptr || tensor_of(call.into->output).shape_known;
}

class EinsumKernel final : public Kernel {
 public:
  EinsumKernel(const EinsumOperation& operation, const Call& call)
      : operation_(operation),
        context_serial_(state_of(call.input(0).mesh).context->serial()),
        ranks_(state_of(call.input(0).mesh).ranks),
        type_(call.input(0).piece.type),
        space_(call.input(0).piece.memory->space),
        knows_shapes_(knows_shapes(call)) {
    require_kokkos();
    const Tensor& first = call.input(0);
    for (int k = 0; k < call.size(); ++k) {
      require_alike(first, call.input(k));
      operands_.push_back(call.input(k).sharding);
    }
    if (call.into != nullptr) {
      require_alike(first, tensor_of(call.into->output));
      output_ = call.into->output.sharding();
    }
    std::vector<Sharding> planned = operands_;
    for (Sharding& operand : planned) {
      if (knows_shapes_) break;
      const MeshShape& mesh = first.mesh.shape();
      operand = {mesh, Extents(operand.dims(), 0), std::vector<Placement>(mesh.axes())};
    }
    plan_ = operation.plan(std::move(planned), knows_shapes_ ? output_ : std::nullopt, type_,
                           first.mesh.settings());
    list_moves();
  }

  bool fits(const Call& call) const override {
    const Mesh& mesh = call.input(0).mesh;
    const auto has_form = [&](const Tensor& tensor, const Sharding& sharding) {
      return tensor.sharding == sharding && tensor.piece.type == type_ &&
             tensor.piece.memory->space == space_ && tensor.mesh == mesh;
    };
    if (call.inputs.size() != operands_.size() || (call.into != nullptr) != output_.has_value() ||
        state_of(mesh).context->serial() != context_serial_ || state_of(mesh).ranks != ranks_ ||
        knows_shapes(call) != knows_shapes_) {
      return false;
    }
    for (int k = 0; k < call.size(); ++k) {
      if (!has_form(call.input(k), operands_[k])) return false;
    }
    return !output_ || has_form(tensor_of(call.into->output), *output_);
  }

  void check(const Call& call) const override {
    if (!fits(call)) {
      std::string form = to_string(type_);
      for (const Sharding& operand : operands_) form += ", " + to_string(operand);
      throw ShardingError("the plan is for " + form +
                          (output_ ? ", into " + to_string(*output_) : ", without into") +
                          "; Views of another form need a plan of their own");
    }
    if (call.into != nullptr) require_writable(*call.into);
  }

  std::span<const ImplicitMove> implicit_moves() const override { return moves_; }

  AnyShardedView run(const Execution& exec, const Call& call) override {
    const Tensor& first = call.input(0);
    if (call.into != nullptr) {
      if (first.mesh.contains_me()) run_into(exec, call, *call.into);
      return {};
    }
    const AnyShardedView result =
        allocate("einsum", first.mesh, plan_.result().global_shape(), plan_.result().placements(),
                 result_form(call), Contents::uninitialized);
    if (first.mesh.contains_me()) run_into(exec, call, into(result));
    if (knows_shapes_) return result;
    Tensor unknown = tensor_of(result);
    unknown.shape_known = false;
    return AnyShardedView(std::move(unknown));
  }

  void reserve(const Call& call) override {
    const Tensor& first = call.input(0);
    if (!first.mesh.contains_me()) return;
    Piece output;
    if (call.into != nullptr) {
      output = tensor_of(call.into->output).piece;
    } else {
      static_cast<Form&>(output) = result_form(call);
      output.extents = share_extents(plan_.result(), {}, first.mesh.rank());
      output.strides = dense_strides(output.order, output.extents);
    }
    runner_.prepare(program_for(call, output), first, true);
  }

  std::int64_t footprint() const override {
    std::int64_t bytes = sizeof *this + plan_.steps.size() * 4096;
    for (const Program& program : programs_) bytes += program.footprint;
    return bytes;
  }

  std::string explain() const override {
    const bool has_run = !programs_.empty();
    std::string text = operation_.name() + " of " + to_string(type_) + "\n" +
                       detail::explain(plan_, has_run ? programs_.back().kernels
                                                      : describe_kernels(plan_, type_, space_));
    if (has_run && programs_.back().placing.overlapping) {
      text +=
          "scratch: the output's piece, because it shares memory with an operand on this rank\n";
    }
    return text;
  }

 private:
  void list_moves() {
    using Of = ImplicitMove::Of;
    for (const EinsumStep& step : plan_.steps) {
      for (const StepTensor& input : step.inputs) {
        if (input.change == Change::none) continue;
        moves_.push_back({input.id < std::ssize(operands_) ? Of::input : Of::intermediate, input.id,
                          input.stored, input.used, input.change == Change::sent});
      }
    }
    const StepTensor& result = plan_.steps.back().result;
    if (result.change == Change::none) return;
    moves_.push_back({Of::result, 0, result.used, result.stored, result.change == Change::sent});
  }

  /// In the memory order of the first operand that has one, which takes two dims.
  Form result_form(const Call& call) const {
    const int dims = plan_.result().dims();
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
    return {type_, dims, memory, false, false, order};
  }

  const Program& program_for(const Call& call, const Piece& output) {
    for (const Program& program : programs_) {
      if (program.placing.matches(call, output)) return program;
    }
    if (programs_.size() == most_programs) programs_.erase(programs_.begin());
    return programs_.emplace_back(
        with_subject([&] { return operation_.name(); },
                     [&] { return build_program(operation_, plan_, call, output); }));
  }

  void run_into(const Execution& exec, const Call& call, const Into& into) {
    require_kokkos();
    runner_.run(program_for(call, tensor_of(into.output).piece), exec, call, into);
  }

  EinsumOperation operation_;
  std::uint64_t context_serial_;
  RankList ranks_;
  ElementType type_;
  Space space_;
  bool knows_shapes_;
  std::vector<Sharding> operands_;
  std::optional<Sharding> output_;

  EinsumPlan plan_;
  std::vector<ImplicitMove> moves_;
  std::vector<Program> programs_;
  Runner runner_;
};

}  // namespace

std::unique_ptr<Kernel> EinsumOperation::kernel(const Call& call) const {
  return std::make_unique<EinsumKernel>(*this, call);
}

}  // namespace ostraka::detail
