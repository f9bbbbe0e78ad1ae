#include "fake_device.hpp"

#include <support/heap_count.hpp>
#include <thread>
#include <utility>

namespace nccl_double {

using ostraka::test::UncountedHeap;

Device& Device::instance() {
  static auto* const device = new Device;
  return *device;
}

void Device::reset() {
  synchronize();
  counts = {};
  misuse = error_text = "";
  hangs = 0;
  error = ncclSuccess;
  patience_seconds = 60;
  refuse_to_start = false;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm_);
}

void Device::enqueue(FakeStream& stream, FakeStream::Work work) {
  constexpr long most_pending = 1024;
  const UncountedHeap uncounted;
  if (std::ssize(stream.queue) >= most_pending) block_until(stream, stream.finished + 1);
  if (work.group) stream.through_last_group = stream.enqueued() + 1;
  if (work.awaited != nullptr) stream.follows[work.awaited] = work.count;
  for (const auto& [handle, other] : streams_) {
    const bool is_open = &other != &stream && other.through_last_group > other.fenced;
    if (work.kernel && is_open && stream.follows[&other] < other.through_last_group)
      ++counts.kernels_beside_groups;
  }
  stream.queue.push_back(std::move(work));
}

bool Device::run(FakeStream& stream, long count, bool with_peers) {
  for (; stream.finished < count; ++stream.finished) {
    const FakeStream::Work& work = stream.queue.front();
    if (work.awaited != nullptr && !run(*work.awaited, work.count, with_peers)) return false;
    if (work.group && !work.group->is_aborted() && !(with_peers && work.group->advance())) {
      return false;
    }
    is_running_ = true;
    if (work.kernel) work.kernel();
    stream.queue.pop_front();
    is_running_ = false;
  }
  return true;
}

void Device::run_all() {
  // The highest first, so that a later stream overtakes unless it has been ordered.
  for (auto entry = streams_.rbegin(); entry != streams_.rend(); ++entry) {
    run(entry->second, entry->second.enqueued(), true);
  }
}

void Device::poll() {
  constexpr int polls_for_step = 4;
  const UncountedHeap uncounted;
  if (++polls_ % polls_for_step == 0) run_all();
}

void Device::block_until(FakeStream& stream, long count) {
  if (run(stream, count, false)) return;
  ++counts.blind_waits;
  const double start = MPI_Wtime();
  while (!run(stream, count, true)) {
    run_all();
    std::this_thread::yield();
    if (MPI_Wtime() - start < patience_seconds) continue;
    ++hangs;
    for (auto& [handle, stuck] : streams_) {
      stuck.finished = stuck.enqueued();
      stuck.queue.clear();
    }
  }
}

void Device::synchronize(FakeStream* only) {
  const UncountedHeap uncounted;
  if (is_running_) return;
  ++counts.fences;
  for (auto& [handle, stream] : streams_) {
    if (only != nullptr && only != &stream) continue;
    block_until(stream, stream.enqueued());
    stream.fenced = stream.finished;
  }
}

void Device::fail(ncclResult_t result, const std::string& text) {
  error = result;
  error_text = text;
}

void Device::note_misuse(const std::string& text) {
  if (misuse.empty()) misuse = text;
}

}  // namespace nccl_double
