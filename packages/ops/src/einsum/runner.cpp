#include "runner.hpp"

#include "comm/mesh_state.hpp"
#include "kernels/memory/stream_scratch.hpp"
#include "scaling.hpp"
#include "view/describe.hpp"

namespace ostraka::detail {

class Runner::Interpreter {
 public:
  Interpreter(const Program& program, const Execution& exec, const Call& call, const Into& into,
              StandIns* stand_ins, std::byte* temporaries, std::byte* workspace)
      : program_(program),
        exec_(exec),
        call_(call),
        output_(tensor_of(into.output)),
        stand_ins_(stand_ins),
        factors_{Number::of(0), Number::of(1), number_of(into.alpha), number_of(into.beta)},
        has_beta_(!into.beta.is_zero()),
        memories_{output_.piece.data, temporaries, workspace, nullptr} {}

  void operator()(const Compute& compute) const {
    if (compute.only_with_beta && !has_beta_) return;
    compute.contraction.run(exec_, pointer(compute.a), pointer(compute.b), pointer(compute.c),
                            factors_[static_cast<int>(compute.alpha)],
                            factors_[static_cast<int>(compute.beta)],
                            pointer(program_.kernel_scratch));
  }

  void operator()(const StartMove& start) const {
    auto& [source, target] = (*stand_ins_)[start.lane];
    const MoveForm& form = start.move->plan().form;
    point(*source.tensor, start.from, form.from.sharding);
    point(*target.tensor, start.to_with_beta && has_beta_ ? *start.to_with_beta : start.to,
          form.to.sharding);
    start.move->start(exec_, source.view, target.view, true);
  }

  void operator()(const WaitForMove& wait) const { wait.move->complete(exec_); }

 private:
  std::byte* pointer(Address address) const {
    std::byte* base = address.base < output_base ? call_.input(address.base).piece.data
                                                 : memories_[address.base - output_base];
    return base == nullptr ? nullptr : base + address.offset;
  }

  /// It shares ownership, since the messages of a move that fails may outlive the call.
  void point(Tensor& stand_in, const BoxShare& share, const Sharding& sharding) const {
    const int base = share.address.base;
    const Tensor& whole = base < output_base ? call_.input(base) : output_;
    stand_in.mesh = call_.input(0).mesh;
    stand_in.sharding = sharding;
    stand_in.segment = base < output_base ? whole.segment : nullptr;
    Piece& piece = stand_in.piece;
    static_cast<Form&>(piece) = {share.type, sharding.dims(), whole.piece.memory, false,
                                 true,       share.order};
    piece.data = pointer(share.address);
    piece.extents = share.extents;
    piece.strides = share.strides;
    piece.owner = whole.piece.owner;
  }

  const Program& program_;
  const Execution& exec_;
  const Call& call_;
  const Tensor& output_;
  StandIns* stand_ins_;
  std::array<Number, 4> factors_;
  bool has_beta_;
  std::array<std::byte*, 4> memories_;  ///< From `output_base` on.
};

void Runner::prepare(const Program& program, const Tensor& like, bool keep) {
  const Memory& memory = memory_of(like.piece.memory->space);
  keep_ = keep_ || keep;
  temporaries_.move_to(memory);
  try {
    temporaries_.reserve(program.temporary_bytes);
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(
        error.problem() + (", the intermediates of operands such as " + describe(like)),
        "set EinsumOptions::memory_limit, and they are computed in slices");
  }
  if (is_on_device(memory.space)) {
    if (keep) reserve_stream_scratch(program.workspace_bytes);
  } else if (program.workspace_bytes > 0 && (!workspace_ || workspace_->abandoned())) {
    workspace_ = SharedWorkspace::in(memory, like.mesh.settings().workspace_bytes);
  }
  if (!program.has_moves || stand_ins_) return;
  stand_ins_ = std::make_unique<StandIns>();
  for (auto& lane : *stand_ins_) {
    for (const StandIn& end : lane) end.tensor->label = "a panel of einsum";
  }
}

void Runner::run(const Program& program, const Execution& exec, const Call& call,
                 const Into& into) {
  const Tensor& like = call.input(0);
  prepare(program, like, false);
  Workspace::Lease lease;
  std::shared_ptr<Buffer> apart;  // In place of a lease.
  std::byte* const temporaries = temporaries_.reserve(0);
  const bool on_device = is_on_device(like.piece.memory->space);
  if (program.workspace_bytes > 0 && on_device) {
    ScratchBuffer& scratch = stream_scratch(exec.device_or_default());
    scratch.reserve(program.workspace_bytes);
    apart = scratch.buffer();
  } else if (program.workspace_bytes > 0) {
    lease = workspace_->take(program.workspace_bytes);
    if (lease.data == nullptr) {  // Open requests hold the workspace, and may wait for this call.
      apart = std::make_shared<Buffer>(memory_of(like.piece.memory->space), "ostraka::einsum",
                                       program.workspace_bytes);
    }
  }
  std::byte* const workspace = apart ? apart->data() : lease.data;
  const Interpreter interpreter(program, exec, call, into, stand_ins_.get(), temporaries,
                                workspace);
  try {
    const CallScope orders_its_own_moves(CallScope::current());
    for (const auto& instruction : program.instructions) std::visit(interpreter, instruction);
  } catch (...) {
    if (on_device && apart) stream_scratch(exec.device_or_default()).release();
    abandon(*state_of(like.mesh).context, apart);
    throw;
  }

  // Memory must be idle before it is freed.
  if (on_device && temporaries != nullptr && !keep_ && exec.device != nullptr) fence(*exec.device);
  if (lease.data != nullptr) workspace_->give_back(lease);
  if (!keep_) temporaries_.release();
  for (int lane = 0; stand_ins_ && lane < lane_count; ++lane) {
    for (const StandIn& end : (*stand_ins_)[lane]) {
      end.tensor->mesh = {};
      end.tensor->piece.owner = Tracker();
    }
  }
}

/// Leaves to the failed moves all that their messages may still touch.
void Runner::abandon(Context& context, const std::shared_ptr<Buffer>& apart) {
  if (workspace_) workspace_->abandon();
  context.keep(std::move(workspace_));
  context.keep(temporaries_.release());
  context.keep(apart);
  stand_ins_.reset();
}

}  // namespace ostraka::detail
