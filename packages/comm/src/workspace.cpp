#include <algorithm>
#include <ostraka/comm/detail/workspace.hpp>

namespace ostraka::detail {
namespace {

constexpr std::int64_t alignment = 64;
constexpr std::size_t expected_gaps = 1024;

std::int64_t round_down(std::int64_t bytes) { return bytes / alignment * alignment; }

}  // namespace

Workspace::Workspace(std::byte* memory, std::int64_t bytes) : pool_bytes_(round_down(bytes / 2)) {
  free_.reserve(expected_gaps);
  free_.push_back({memory, pool_bytes_});
  memory += pool_bytes_;
  for (const Use use : {Use::send, Use::receive, Use::stage}) {
    reserves_[static_cast<int>(use)].memory = {memory, reserve_bytes(bytes, use)};
    memory += reserve_bytes(bytes, use);
  }
}

std::int64_t Workspace::reserve_bytes(std::int64_t workspace_bytes, Use use) {
  return round_down(workspace_bytes / (use == Use::stage ? 4 : 8));
}

std::int64_t Workspace::free_pool_bytes() const {
  std::int64_t bytes = 0;
  for (const Lease& gap : free_) bytes += gap.bytes;
  return bytes;
}

Workspace::Lease Workspace::take(std::int64_t bytes) {
  bytes = round_down(bytes + alignment - 1);
  const auto gap = std::find_if(free_.begin(), free_.end(),
                                [&](const Lease& free) { return free.bytes >= bytes; });
  if (gap == free_.end()) return {};
  const Lease lease{gap->data, bytes};
  gap->data += bytes;
  gap->bytes -= bytes;
  if (gap->bytes == 0) free_.erase(gap);
  return lease;
}

Workspace::Lease Workspace::take_as_earliest(std::int64_t bytes, Use use) {
  const Lease pooled = take(bytes);
  const bool fits = bytes <= reserves_[static_cast<int>(use)].memory.bytes;
  return pooled.data == nullptr && fits ? take_reserve(use) : pooled;
}

Workspace::Lease Workspace::take_reserve(Use use) {
  Reserve& reserve = reserves_[static_cast<int>(use)];
  if (reserve.taken) return {};
  reserve.taken = true;
  return reserve.memory;
}

void Workspace::give_back(Lease& lease) {
  Lease freed = lease;
  lease = {};
  if (freed.data == nullptr) return;
  for (Reserve& reserve : reserves_) {
    if (reserve.memory.data != freed.data) continue;
    reserve.taken = false;
    return;
  }
  auto next = std::find_if(free_.begin(), free_.end(),
                           [&](const Lease& free) { return free.data > freed.data; });
  if (next != free_.end() && freed.data + freed.bytes == next->data) {
    freed.bytes += next->bytes;
    next = free_.erase(next);
  }
  if (next != free_.begin() && (next - 1)->data + (next - 1)->bytes == freed.data) {
    (next - 1)->bytes += freed.bytes;
  } else {
    free_.insert(next, freed);
  }
}

}  // namespace ostraka::detail
