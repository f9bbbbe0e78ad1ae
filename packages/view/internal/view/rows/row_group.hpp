// Who exchanges rows with whom. Ranks are positions in a group.
#pragma once

#include <vector>

#include "comm/agree.hpp"
#include "comm/context.hpp"
#include "comm/mesh_state.hpp"
#include "kernels/memory/scratch_buffer.hpp"
#include "view/device_path.hpp"

namespace ostraka::detail {

inline ScratchBuffer scratch_for_kernels(bool on_device) {
  return {memory_of(on_device ? Space::device : Space::host), "ostraka::routing"};
}

/// For what kernels and the host both use.
inline ScratchBuffer scratch_for_both(bool on_device) {
  return {on_device ? memory_of<PinnedSpace>() : memory_of(Space::host), "ostraka::routing"};
}

struct RowGroup {
  explicit RowGroup(const Mesh& whole)
      : mesh(whole), ranks(state_of(whole).ranks), me(whole.rank()) {}
  /// The ranks that differ from this one only on these axes.
  RowGroup(const Mesh& whole, Axes axes)
      : mesh(whole), ranks(Group::along(whole, axes).ranks), me(ranks.position(context().rank())) {}

  Context& context() const { return *state_of(mesh).context; }
  Traffic* traffic() const { return state_of(mesh).traffic.get(); }
  int size() const { return ranks.size(); }

  Mesh mesh;
  RankList ranks;
  int me;
};

/// Where the entries of each destination, or of each source, begin in a table, and then the total.
class Shares {
 public:
  void reserve(std::size_t ranks) { first_.reserve(ranks + 1); }
  void clear() { first_.resize(1); }
  void add(std::int64_t count) { first_.push_back(total() + count); }

  std::int64_t first(int number) const { return first_[number]; }
  std::int64_t count(int number) const { return first_[number + 1] - first_[number]; }
  std::int64_t total() const { return first_.back(); }

 private:
  std::vector<std::int64_t> first_{0};
};

/// Those that this rank has rows for, and those that have any for it. Both ascend, and always hold
/// this rank.
struct RowPeers {
  std::vector<int> destinations, sources;
  int own_destination = 0, own_source = 0;
};

}  // namespace ostraka::detail
