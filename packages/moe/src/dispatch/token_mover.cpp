#include "token_mover.hpp"

#include "comm/context.hpp"
#include "view/engine/device_seals.hpp"
#include "view/gpu_aware_mpi.hpp"

namespace ostraka::detail::experts {
namespace {

// Threads need larger pieces of work than one core does, to repay each launch.
constexpr std::int64_t threaded_slot_bytes = 256 << 10;
constexpr std::int64_t threaded_slice_bytes = 1 << 20;

/// Chunks hold whole tokens, so a token larger than the workspace's reserve would never go.
void require_room_for_token(const DispatchForm& form) {
  const std::int64_t workspace = form.context().settings().workspace_bytes;
  const std::int64_t item = std::max<std::int64_t>(form.sum_bytes(), sizeof(double));
  if (form.ranks == 1 || item <= Workspace::reserve_bytes(workspace, Workspace::Use::send)) return;
  throw ShardingError("Dispatcher: tokens of " + std::to_string(form.row_bytes()) +
                      " bytes do not fit a workspace of " + std::to_string(workspace) +
                      " bytes; raise OSTRAKA_WORKSPACE");
}

}  // namespace

TokenMover::Rounds::Rounds(const DispatchForm& form, int count, bool on_device, bool on_stream)
    : peers(state_of(form.group).ranks, form.me, count, form.most_tokens() > 0),
      transfer(form.context(), on_stream ? std::vector<RoundPeers>() : peers.rounds(),
               form.transfer_options(on_device, form.most_tokens() * form.sum_bytes())) {
  if (!on_stream) return;
  stream.emplace(form.context(), std::vector(count, StreamRound{{}, {form.ranks - 1}}),
                 state_of(form.group).ranks);
  update_stream();
}

void TokenMover::Rounds::update_stream() {
  stream->set_peers(peers.rounds());
  DeviceSeals::reserve(stream->most_seals());
}

TokenMover::TokenMover(std::shared_ptr<const DispatchForm> form, bool on_device)
    : form_(std::move(form)),
      on_device_(on_device),
      on_stream_(on_device && form_->context().stream_transport()),
      codec_(*form_, on_device),
      one_round_(*form_, 1, on_device, on_stream_),
      two_rounds_(*form_, 2, on_device, on_stream_) {
  require_room_for_token(*form_);
  find_workspace();
}

void TokenMover::find_workspace() {
  if (form_->ranks == 1 || (lanes_ && !lanes_->abandoned())) return;
  const Settings& settings = form_->context().settings();
  const Memory* memory = &memory_of(Space::host);
  if (on_device_) {
    const bool direct = on_stream_ || settings.gpu_aware_mpi.value_or(mpi_takes_device_pointers());
    memory = direct ? &memory_of(Space::device) : &memory_of<PinnedSpace>();
  }
  lanes_ = SharedWorkspace::in(*memory, settings.workspace_bytes);
}

void TokenMover::start(const Execution& exec, std::shared_ptr<const BatchState> batch,
                       const TokenCall& call, bool overlapped) {
  const bool writes_rows =
      call.move == TokenMove::dispatch || call.move == TokenMove::combine_adjoint;
  Footprint rows = footprint_of(call.rows);
  rows.extents[0] = std::min(rows.extents[0], batch->choices.total());  // The rest is spare room.
  accesses_ = {{{footprint_of(call.tokens), writes_rows ? Access::read : Access::write},
                {rows, writes_rows ? Access::write : Access::read}}};
  if (call.combined_rows != nullptr)
    accesses_[2] = {footprint_of(*call.combined_rows), Access::read};
  if (call.d_weights != nullptr) accesses_[3] = {footprint_of(*call.d_weights), Access::write};
  for (const auto& [elements, access] : accesses_) finish_before(exec.device, elements, access);

  // Otherwise its steps would have to wait for them.
  if (on_device_ && !on_stream_) wait_for_stream_transfers();
  find_workspace();
  move_ = call.move;
  const Fingerprint fingerprint =
      CallScope::current() + batch->serial + static_cast<std::uint64_t>(move_);
  rounds_ = move_ == TokenMove::combine_adjoint ? &two_rounds_ : &one_round_;
  set_peers(*batch);
  if (on_stream_) {
    rounds_->stream->prepare(stream_of(exec.device_or_default()));
  }
  codec_.bind(exec, std::move(batch), call);
  TransferRun run{
      shared_from_this(), fingerprint, lanes_.get(), {form_->traffic(), nullptr}, overlapped};
  if (overlapped) watch();
  if (!on_stream_) return rounds_->transfer.start(std::move(run));
  rounds_->stream->start(run, DeviceSeals(codec_.kernels().launcher().device()));
}

void TokenMover::set_peers(const BatchState& batch) {
  ChangingPeers& peers = rounds_->peers;
  for (int round = 0; round < std::ssize(peers.rounds()); ++round) {
    if (round == 0 && goes_to_experts(move_)) {
      peers.set(round, batch.destinations, batch.sources);
    } else {
      peers.set(round, batch.sources, batch.destinations);
    }
  }
  on_stream_ ? rounds_->update_stream() : rounds_->transfer.set_peers(peers.rounds());
}

bool TokenMover::test() { return on_stream_ ? rounds_->stream->test() : rounds_->transfer.test(); }

void TokenMover::wait() { on_stream_ ? rounds_->stream->wait() : rounds_->transfer.wait(); }

void TokenMover::precede(const Kokkos::DefaultExecutionSpace& exec) {
  on_stream_ ? rounds_->stream->precede(stream_of(exec)) : rounds_->transfer.wait();
}

bool TokenMover::races_with(const Footprint& elements, Access access) const {
  return std::ranges::any_of(
      accesses_, [&](const auto& own) { return race(own.first, own.second, elements, access); });
}

void TokenMover::release() noexcept {
  stop_watching();
  codec_.release();
}

void TokenMover::leave_to_stream() noexcept {
  if (!on_stream_) return;
  rounds_->stream->detach();
  // Memory is not freed before the device has done with it.
  release();
}

bool TokenMover::begin_round(int round, bool /*earliest*/, RoundForm& form) {
  codec_.begin_round(round_ = round);
  form = {.unit = codec_.item_bytes()};
  if (const int threads = on_device_ ? 1 : codec_.kernels().launcher().threads(); threads > 1) {
    form.slot_bytes = threaded_slot_bytes * threads;
    form.slice_bytes = threaded_slice_bytes * threads;
  }
  if (on_device_ || form_->ranks == 1) form.slice_bytes = max_tensor_bytes;
  return true;
}

Message TokenMover::outgoing(int send) {
  return {codec_.items_to(rounds_->peers.destination(round_, send)) * codec_.item_bytes()};
}

Message TokenMover::incoming(int receive) {
  return {codec_.items_from(rounds_->peers.source(round_, receive)) * codec_.item_bytes()};
}

void TokenMover::pack(int send, std::int64_t offset, std::int64_t bytes, std::byte* to,
                      bool streaming) {
  const std::int64_t item = codec_.item_bytes();
  codec_.pack(rounds_->peers.destination(round_, send), offset / item, bytes / item, to, streaming);
}

void TokenMover::unpack(int receive, std::int64_t offset, std::int64_t bytes,
                        std::span<const Arrival> terms) {
  const std::int64_t item = codec_.item_bytes();
  codec_.unpack(rounds_->peers.source(round_, receive), offset / item, bytes / item, terms[0].data);
}

void TokenMover::flush() {
  if (!on_stream_) codec_.kernels().flush();
}

void TokenMover::finish() {
  if (on_stream_) return;
  flush();
  release();
}

void TokenMover::abandon() noexcept {
  // A stream transport that is aborted stops at once, but MPI cannot withdraw a send.
  if (lanes_ && !on_stream_) lanes_->leak();
  // Messages touch only the lanes, so the Views may go.
  on_stream_ ? release() : codec_.release();
}

std::string TokenMover::describe() const {
  return std::string(name_of(move_)) + " on mesh " + to_string(form_->group);
}

}  // namespace ostraka::detail::experts
