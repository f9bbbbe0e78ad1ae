#include <ostraka/view/owner_map.hpp>

#include "kernels/launch/launcher.hpp"
#include "kernels/memory/buffer.hpp"

namespace ostraka {

OwnerMap::OwnerMap(const Sharding& sharding, int rank, const detail::Memory& memory)
    : dims_(sharding.dims()) {
  std::vector<std::int64_t> bounds;
  owners_ = detail::Owners(sharding, rank, bounds);
  if (bounds.empty()) return;
  const std::int64_t bytes = std::ssize(bounds) * std::int64_t{sizeof(std::int64_t)};
  const detail::Allocation copy = detail::allocate_bytes(memory, "ostraka::owners", bytes);
  const detail::Launcher launcher = detail::launcher_for({}, memory.space);
  launcher.copy(copy.data, bounds.data(), bytes);
  launcher.finish();
  auto* const first = reinterpret_cast<std::int64_t*>(copy.data);
  owners_.read_bounds_at(first);
  keeps_bounds_ = detail::with_owner(decltype(keeps_bounds_)(first, 0), copy.tracker);
}

}  // namespace ostraka
