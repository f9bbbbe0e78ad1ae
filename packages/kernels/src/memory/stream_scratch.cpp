#include "kernels/memory/stream_scratch.hpp"

#include <array>

namespace ostraka::detail {
namespace {

struct StreamSlot {
  Stream stream = nullptr;
  std::uint64_t last_use = 0;
  ScratchBuffer scratch{memory_of(Space::device), "ostraka::scratch"};
};

std::array<StreamSlot, stream_slots>& slots() {
  static auto* const all = new std::array<StreamSlot, stream_slots>;
  return *all;
}

}  // namespace

int slot_of(const Kokkos::DefaultExecutionSpace& exec) {
  static std::uint64_t uses = 0;
  Stream const stream = stream_of(exec);
  auto slot = std::ranges::find(slots(), stream, &StreamSlot::stream);
  if (slot == slots().end()) {
    slot = std::ranges::min_element(slots(), {}, &StreamSlot::last_use);
    if (slot->last_use > 0) fence_everything();
    slot->stream = stream;
  }
  slot->last_use = ++uses;
  return int(slot - slots().begin());
}

ScratchBuffer& stream_scratch(const Kokkos::DefaultExecutionSpace& exec) {
  return slots()[slot_of(exec)].scratch;
}

void reserve_stream_scratch(std::int64_t bytes) {
  for (StreamSlot& slot : slots()) {
    if (slot.last_use > 0 || &slot == slots().data()) slot.scratch.reserve(bytes);
  }
}

}  // namespace ostraka::detail
