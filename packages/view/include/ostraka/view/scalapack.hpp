/// @file
/// ScaLAPACK's matrices as sharded Views, and back. Neither way copies, communicates or links it.
/// Both are local. A matrix, mesh or descriptor that does not fit is a `ShardingError`.
#pragma once

#include <array>
#include <ostraka/view/sharded_view.hpp>

namespace ostraka {
namespace detail {

AnyShardedView from_scalapack(void* data, const Form& form, const int* descriptor,
                              const Mesh& mesh);

}  // namespace detail

/// The descriptor of a column-major matrix whose rows are cut by the mesh's first axis and whose
/// columns by its second, each with `BC` or `S`. A mesh of one axis may cut either dim.
/// Throws `ShardingError` if this rank has other coordinates in the BLACS grid `context`.
std::array<int, 9> scalapack_descriptor(const AnyShardedView& matrix, int context);

/// The matrix that a descriptor describes, over the caller's memory, which must outlive it.
/// The mesh's two axes are the rows and the columns of the BLACS grid.
template <class MemorySpace = Kokkos::HostSpace, class T>
ShardedView<T**, Kokkos::LayoutStride, MemorySpace> from_scalapack(T* data, const int* descriptor,
                                                                   const Mesh& mesh) {
  return detail::from_scalapack(
      const_cast<std::remove_const_t<T>*>(data),
      detail::form_of<Kokkos::View<T**, Kokkos::LayoutStride, MemorySpace>>(), descriptor, mesh);
}

}  // namespace ostraka
