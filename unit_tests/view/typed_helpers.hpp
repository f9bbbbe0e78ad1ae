#pragma once

// Small typed tensors whose elements are their row-major numbers.

#include <support/test.hpp>

#include "test_tensor.hpp"

namespace ostraka::test {

template <class T>
using HostVector = ShardedView<T*, Kokkos::HostSpace>;
template <class T, class Layout = Kokkos::LayoutRight>
using HostMatrix = ShardedView<T**, Layout, Kokkos::HostSpace>;
using HostExec = Kokkos::DefaultHostExecutionSpace;

struct Numbering {
  std::int64_t columns;
  double scale = 1;

  KOKKOS_INLINE_FUNCTION double operator()(std::int64_t i) const { return scale * double(i); }
  KOKKOS_INLINE_FUNCTION double operator()(std::int64_t i, std::int64_t j) const {
    return scale * double(i * columns + j);
  }
};

template <class View>
View numbered(View view, double scale = 1) {
  fill(terms(view), Numbering{view.extent(-1), scale});
  return view;
}

inline HostMatrix<double> numbered_matrix(const Mesh& mesh, const Shape& shape,
                                          const PlacementSpec& placements, double scale = 1) {
  return numbered(HostMatrix<double>("numbered", mesh, shape, placements), scale);
}

/// The piece of a host tensor, row-major.
template <class T>
std::vector<T> piece(const AnyShardedView& view) {
  const Indices offsets = element_offsets(view);
  std::vector<T> values;
  values.reserve(offsets.size());
  for (const std::int64_t offset : offsets) values.push_back(static_cast<T*>(view.data())[offset]);
  return values;
}

inline bool is_numbered(const AnyShardedView& view, double scale = 1) {
  std::vector<double> expected;
  if (view.mesh().contains_me()) {
    for (const std::int64_t element : reference_elements(view.sharding(), view.mesh().rank())) {
      expected.push_back(scale * static_cast<double>(element));
    }
  }
  return piece<double>(view) == expected;
}

}  // namespace ostraka::test
