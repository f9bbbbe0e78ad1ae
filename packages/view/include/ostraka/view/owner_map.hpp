/// @file
/// All calls are local, and looking up an owner never throws.
#pragma once

#include <ostraka/kernels/detail/memory.hpp>
#include <ostraka/view/detail/owners.hpp>

namespace ostraka {

/// Tells kernels which rank holds a global index. They capture it by value.
class OwnerMap {
 public:
  OwnerMap() = default;
  /// For kernels on that memory. It allocates only for a cut with `sizes=`.
  OwnerMap(const Sharding& sharding, int rank, const detail::Memory& memory);

  /// The holder's position in the mesh; of copies or terms, the one at this rank's coordinates.
  /// It is -1 unless there is one index for each dim and all are in range.
  template <class... Indices>
  KOKKOS_INLINE_FUNCTION int operator()(Indices... indices) const {
    static_assert((std::is_integral_v<Indices> && ...), "indices are integers; round positions");
    if (int{sizeof...(Indices)} != dims_) return -1;
    int position = owners_.position();
    [[maybe_unused]] int dim = 0;
    return (add_shift(dim++, static_cast<std::int64_t>(indices), position) && ...) ? position : -1;
  }

 private:
  KOKKOS_INLINE_FUNCTION bool add_shift(int dim, std::int64_t index, int& position) const {
    if (index < 0 || index >= owners_.extent(dim)) return false;
    position += owners_.locate(dim, index).shift;
    return true;
  }

  detail::Owners owners_;
  int dims_ = -1;
  Kokkos::View<std::int64_t*, Kokkos::HostSpace> keeps_bounds_;  ///< Wherever they lie.
};

}  // namespace ostraka
