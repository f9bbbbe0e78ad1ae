#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>
#include <ostraka/sharding/detail/cut.hpp>
#include <ostraka/sharding/limits.hpp>

namespace ostraka {

/// Translates between one rank's local indices and global ones. Kernels capture it by value.
class IndexMap {
 public:
  /// The map of a rank that owns nothing.
  IndexMap() = default;
  /// A negative rank is outside the mesh.
  IndexMap(const Sharding& sharding, int rank);

  KOKKOS_INLINE_FUNCTION std::int64_t global(int dim, std::int64_t local_index) const {
    const Dim& cuts = dims_[dim];
    for (int c = cuts.last; c > cuts.first; --c) local_index = cuts_[c - 1].to_parent(local_index);
    return cuts.offset + local_index;
  }

  /// -1 if this rank does not own the index.
  KOKKOS_INLINE_FUNCTION std::int64_t local(int dim, std::int64_t global_index) const {
    const Dim& cuts = dims_[dim];
    std::int64_t index = global_index - cuts.offset;
    for (int c = cuts.first; c < cuts.last && index >= 0; ++c) index = cuts_[c].from_parent(index);
    return index >= 0 && index < cuts.extent ? index : -1;
  }

  KOKKOS_INLINE_FUNCTION bool owns(int dim, std::int64_t global_index) const {
    return local(dim, global_index) >= 0;
  }

  /// Whether this rank's global indices along the dim are consecutive.
  KOKKOS_INLINE_FUNCTION bool consecutive(int dim) const {
    return dims_[dim].first == dims_[dim].last;
  }

 private:
  /// Consecutive indices need only an offset; others go through cuts_[first, last).
  struct Dim {
    std::int64_t offset = 0;
    std::int64_t extent = 0;
    int first = 0;
    int last = 0;
  };

  Dim dims_[max_dims];
  detail::Cut cuts_[max_axes];
};

}  // namespace ostraka
