#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <ostraka/comm/detail/agree.hpp>

namespace ostraka::detail {

/// One mapped file for each rank of a group on this node. Destroying it is local.
class SharedRegion {
 public:
  struct Part {
    std::byte* data = nullptr;
    std::int64_t bytes = 0;
    std::uint64_t id = 0;  ///< Tells this part from every other of the same rank.
  };

  /// Collective over `group`, whose ranks share a node. The memory is reserved and zero. If any
  /// rank cannot have or map its part, all get null.
  static std::shared_ptr<SharedRegion> create(const Group& group, std::int64_t bytes);

  SharedRegion() = default;
  SharedRegion(const SharedRegion&) = delete;
  SharedRegion& operator=(const SharedRegion&) = delete;
  ~SharedRegion();

  /// Null for a communicator rank outside the group.
  const Part* part(int comm_rank) const;

 private:
  std::map<int, Part> parts_;
};

}  // namespace ostraka::detail
