#include "view/rows/row_mover.hpp"

#include "comm/context.hpp"
#include "view/engine/device_seals.hpp"
#include "view/gpu_aware_mpi.hpp"

namespace ostraka::detail {
namespace {

// Threads need larger pieces of work than one core does, to repay each launch.
constexpr std::int64_t threaded_slot_bytes = 256 << 10;
constexpr std::int64_t threaded_slice_bytes = 1 << 20;

TransferOptions transfer_options(const RowGroup& group, const RowMover::Options& options) {
  constexpr std::int64_t host_chunk_bytes = 1 << 20, device_chunk_bytes = 4 << 20;
  const std::int64_t limit = group.context().settings().message_bytes;
  const std::int64_t usual = options.on_device ? device_chunk_bytes : host_chunk_bytes;
  return {.chunk_bytes = limit > 0 ? limit : usual,
          .shared_memory = !options.on_device,
          .batched = options.on_device,
          .expected_bytes = options.expected_bytes};
}

}  // namespace

std::int64_t RowMover::largest_item(const RowGroup& group) {
  if (group.size() == 1) return max_tensor_bytes;
  return Workspace::reserve_bytes(group.context().settings().workspace_bytes, Workspace::Use::send);
}

RowMover::Rounds::Rounds(const RowGroup& group, const Options& options, int count, bool on_stream)
    : peers(group.ranks, group.me, count, options.expected_bytes > 0),
      transfer(group.context(), on_stream ? std::vector<RoundPeers>() : peers.rounds(),
               transfer_options(group, options)) {
  if (!on_stream) return;
  stream.emplace(group.context(), std::vector(count, StreamRound{{}, {group.size() - 1}}),
                 group.ranks);
  update_stream();
}

void RowMover::Rounds::update_stream() {
  stream->set_peers(peers.rounds());
  DeviceSeals::reserve(stream->most_seals());
}

RowMover::RowMover(RowGroup group, const Options& options)
    : group_(std::move(group)),
      options_(options),
      on_stream_(options.on_device && group_.context().stream_transport()) {
  for (int count = 1; count <= options.most_rounds; ++count) {
    by_count_.push_back(std::make_unique<Rounds>(group_, options, count, on_stream_));
  }
  rounds_ = by_count_.front().get();
  find_workspace();
}

void RowMover::find_workspace() {
  if (group_.size() == 1 || (lanes_ && !lanes_->abandoned())) return;
  const Settings& settings = group_.context().settings();
  const Memory* memory = &memory_of(Space::host);
  if (on_device()) {
    const bool direct = on_stream_ || settings.gpu_aware_mpi.value_or(mpi_takes_device_pointers());
    memory = direct ? &memory_of(Space::device) : &memory_of<PinnedSpace>();
  }
  lanes_ = SharedWorkspace::in(*memory, settings.workspace_bytes);
}

void RowMover::prepare(const Execution& exec, const RowPeers& peers, bool outward, int rounds) {
  // Otherwise its steps would have to wait for them.
  if (on_device() && !on_stream_) wait_for_stream_transfers();
  find_workspace();
  rounds_ = by_count_[rounds - 1].get();
  for (int round = 0; round < rounds; ++round) {
    if (round == 0 && outward) {
      rounds_->peers.set(round, peers.destinations, peers.sources);
    } else {
      rounds_->peers.set(round, peers.sources, peers.destinations);
    }
  }
  if (!on_stream_) return rounds_->transfer.set_peers(rounds_->peers.rounds());
  rounds_->update_stream();
  rounds_->stream->prepare(stream_of(exec.device_or_default()));
}

void RowMover::launch(Fingerprint fingerprint, bool overlapped) {
  TransferRun run{
      shared_from_this(), fingerprint, lanes_.get(), {group_.traffic(), nullptr}, overlapped};
  if (overlapped) watch();
  if (!on_stream_) return rounds_->transfer.start(std::move(run));
  rounds_->stream->start(run, DeviceSeals(codec().kernels().launcher().device()));
}

bool RowMover::test() { return on_stream_ ? rounds_->stream->test() : rounds_->transfer.test(); }

void RowMover::wait() { on_stream_ ? rounds_->stream->wait() : rounds_->transfer.wait(); }

void RowMover::precede(const Kokkos::DefaultExecutionSpace& exec) {
  on_stream_ ? rounds_->stream->precede(stream_of(exec)) : rounds_->transfer.wait();
}

void RowMover::release() noexcept {
  stop_watching();
  codec().release();
}

void RowMover::leave_to_stream() noexcept {
  if (!on_stream_) return;
  rounds_->stream->detach();
  // Memory is not freed before the device has done with it.
  release();
}

bool RowMover::begin_round(int round, bool /*earliest*/, RoundForm& form) {
  codec().begin_round(round_ = round);
  form = {.unit = codec().item_bytes()};
  if (const int threads = on_device() ? 1 : codec().kernels().launcher().threads(); threads > 1) {
    form.slot_bytes = threaded_slot_bytes * threads;
    form.slice_bytes = threaded_slice_bytes * threads;
  }
  if (on_device() || group_.size() == 1) form.slice_bytes = max_tensor_bytes;
  return true;
}

Message RowMover::outgoing(int send) {
  return {codec().items_to(rounds_->peers.destination(round_, send)) * codec().item_bytes()};
}

Message RowMover::incoming(int receive) {
  return {codec().items_from(rounds_->peers.source(round_, receive)) * codec().item_bytes()};
}

void RowMover::pack(int send, std::int64_t offset, std::int64_t bytes, std::byte* to,
                    bool streaming) {
  const std::int64_t item = codec().item_bytes();
  codec().pack(rounds_->peers.destination(round_, send), offset / item, bytes / item, to,
               streaming);
}

void RowMover::unpack(int receive, std::int64_t offset, std::int64_t bytes,
                      std::span<const Arrival> terms) {
  const std::int64_t item = codec().item_bytes();
  codec().unpack(rounds_->peers.source(round_, receive), offset / item, bytes / item,
                 terms[0].data);
}

void RowMover::flush() {
  if (!on_stream_) codec().kernels().flush();
}

void RowMover::finish() {
  if (on_stream_) return;
  flush();
  release();
}

void RowMover::abandon() noexcept {
  // A stream transport that is aborted stops at once, but MPI cannot withdraw a send.
  if (lanes_ && !on_stream_) lanes_->leak();
  // Messages touch only the lanes, so the Views may go.
  on_stream_ ? release() : codec().release();
}

}  // namespace ostraka::detail
