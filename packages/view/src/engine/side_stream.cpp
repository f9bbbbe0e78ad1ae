#include "side_stream.hpp"

#include <optional>

namespace ostraka::detail {
namespace {

const Kokkos::DefaultExecutionSpace& side_instance() {
  static auto* const instance = new std::optional<Kokkos::DefaultExecutionSpace>;
  if (!*instance) {
    fence_everything();  // Making one waits for the device.
    *instance = new_instance();
    Kokkos::push_finalize_hook([] { instance->reset(); });
  }
  return **instance;
}

}  // namespace

void SideStream::prepare() { side_instance(); }

SideStream::SideStream(const Execution& caller, StreamTransfer& transfer)
    : instance_(side_instance()) {
  static char simulated_stream = 0;
  transfer.order(stream_of(caller.device_or_default()),
                 is_simulated() ? &simulated_stream : stream_of(instance_));
  if (is_simulated()) simulated_before_ = simulated_device->switch_to(&simulated_stream);
}

SideStream::~SideStream() {
  if (is_simulated()) simulated_device->switch_to(simulated_before_);
}

}  // namespace ostraka::detail
