#include "kernels/copy/tile_queue.hpp"

#include <utility>

#include "copy/device/device_batch.hpp"
#include "host_tiles.hpp"
#include "kernels/simd/instruction_set.hpp"

namespace ostraka::detail {
namespace {

std::optional<DeviceBatch>& device_batch() {
  static auto* const batch = new std::optional<DeviceBatch>;
  return *batch;
}

}  // namespace

void TileQueue::prepare_device_tables() {
  if (!device_batch()) device_batch().emplace();
}

void TileQueue::free_device_tables() { device_batch().reset(); }

void TileQueue::close() {
  // Jobs that an error left behind must not run with the next move's.
  if (std::exchange(recorded_, false)) device_batch()->discard();
  launcher_.release();
}

void TileQueue::run(bool on_device, const TileJob& job) {
  if (on_device) {
    device_batch()->add(launcher_.device(), job);
    recorded_ = running_ = true;
    return;
  }
  streamed_ = streamed_ || job.streaming;
  run_on_host(launcher_, job);
}

void TileQueue::launch() {
  if (recorded_) device_batch()->launch(launcher_.device());
  recorded_ = false;
}

void TileQueue::leave_to_instance() {
  flush_in_order();
  device_batch()->leave(launcher_.device(), fence_everything);
}

void TileQueue::leave_to_stream() {
  device_batch()->leave(launcher_.device(), stream_waits.before_global_fence);
}

void TileQueue::flush() {
  if (streamed_) finish_streaming();
  launch();
  if (running_) device_batch()->wait(launcher_.device());
  streamed_ = running_ = false;
}

}  // namespace ostraka::detail
