#include "kernels/memory/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <ostraka/sharding/error.hpp>
#include <set>
#include <vector>

#include "kernels/copy/tile_queue.hpp"
#include "kernels/launch/launcher.hpp"

namespace ostraka::detail {
namespace {

std::set<Buffer*>& live_buffers() {
  static auto* const buffers = new std::set<Buffer*>;
  return *buffers;
}

/// Huge pages make the first touch, and walks across rows, several times cheaper.
void prefer_huge_pages([[maybe_unused]] std::byte* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  void* first = data;
  if (std::align(huge_page, huge_page, first, bytes) != nullptr) {
    madvise(first, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace

const Memory& memory_of(Space space) {
  return space == Space::host ? memory_of<Kokkos::HostSpace>() : memory_of<DeviceSpace>();
}

Allocation allocate_bytes(const Memory& memory, const std::string& label, std::int64_t bytes) {
  Buffer::free_all_at_finalize();
  // Kokkos labels device memory through the default instance, and then fences that.
  if (memory.space == Space::device || is_simulated()) fence(Kokkos::DefaultExecutionSpace());
  Allocation allocation;
  try {
    allocation = memory.allocate(label, static_cast<std::size_t>(bytes));
  } catch (const std::exception&) {
    throw OutOfMemory("cannot allocate " + std::to_string(bytes) + " bytes of " + memory.name() +
                      " memory for " + in_quotes(label));
  }
  if (memory.space == Space::host) prefer_huge_pages(allocation.data, bytes);
  return allocation;
}

void fill_with_zeros(const Memory& memory, std::byte* data, std::int64_t bytes) {
  if (memory.space == Space::device) {
    const Kokkos::DefaultExecutionSpace exec;
    Kokkos::deep_copy(exec, Kokkos::View<char*, DeviceSpace>(reinterpret_cast<char*>(data), bytes),
                      0);
    return fence(exec);
  }
  // Each thread touches first the pages that a loop over the View will give it.
  const Launcher launcher = Launcher::on_all_threads();
  launcher.share("ostraka::zero", bytes, launcher.threads_for(double(bytes)),
                 [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
                   if (last > first) std::memset(data + first, 0, last - first);
                 });
}

Buffer::Buffer(const Memory& memory, const std::string& label, std::int64_t bytes)
    : allocation_(allocate_bytes(memory, label, bytes)), bytes_(bytes) {
  live_buffers().insert(this);
}

Buffer::~Buffer() { live_buffers().erase(this); }

void Buffer::leak() {
  static auto* const leaked = new std::vector<Tracker>;
  leaked->push_back(allocation_.tracker);
}

void Buffer::free_all_at_finalize() {
  static bool hooked = false;
  if (hooked) return;
  if (!Kokkos::is_initialized()) {
    throw Error("Kokkos is not running; make an ostraka::ScopeGuard or call Kokkos::initialize");
  }
  Kokkos::push_finalize_hook([] {
    TileQueue::free_device_tables();
    for (Buffer* buffer : live_buffers()) buffer->allocation_ = {};
    hooked = false;
  });
  hooked = true;
}

}  // namespace ostraka::detail
