/// @file
/// All calls are local. Those for kernels neither check the dim nor throw.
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

  /// The global index of one of this rank's local ones.
  KOKKOS_INLINE_FUNCTION std::int64_t global(int dim, std::int64_t local_index) const {
    const Dim& cuts = dims_[dim];
    for (int c = cuts.last; c > cuts.first; --c) local_index = to_parent(cuts_[c - 1], local_index);
    return cuts.offset + local_index;
  }

  /// -1 if this rank does not own the index.
  KOKKOS_INLINE_FUNCTION std::int64_t local(int dim, std::int64_t global_index) const {
    const Dim& cuts = dims_[dim];
    std::int64_t index = global_index - cuts.offset;
    for (int c = cuts.first; c < cuts.last && index >= 0; ++c) index = from_parent(cuts_[c], index);
    return index >= 0 && index < cuts.extent ? index : -1;
  }

  /// Whether this rank holds that global index along the dim.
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

  // As the members of `Cut`, which kernels cannot call: its package knows nothing of Kokkos.
  KOKKOS_INLINE_FUNCTION static std::int64_t to_parent(const detail::Cut& cut, std::int64_t i) {
    const std::int64_t in_tail = i - cut.length * cut.count;
    if (in_tail >= 0) return cut.tail_start + in_tail;
    return cut.start + i / cut.length * cut.stride + i % cut.length;
  }

  KOKKOS_INLINE_FUNCTION static std::int64_t from_parent(const detail::Cut& cut, std::int64_t p) {
    const std::int64_t in_tail = p - cut.tail_start;
    if (in_tail >= 0 && in_tail < cut.tail_length) return cut.length * cut.count + in_tail;
    if (p < cut.start || cut.count == 0) return -1;
    const std::int64_t block = cut.count == 1 ? 0 : (p - cut.start) / cut.stride;
    const std::int64_t within = p - cut.start - block * cut.stride;
    return block < cut.count && within < cut.length ? block * cut.length + within : -1;
  }

  Dim dims_[max_dims];
  detail::Cut cuts_[max_axes];
};

}  // namespace ostraka
