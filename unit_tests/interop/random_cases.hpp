#pragma once

// Random halos and boxes, each compared with a serial reference. Every rank draws all ranks' data.

#include <support/random_sharding.hpp>
#include <view/test_tensor.hpp>

namespace ostraka::test {

using Synchronize = void (*)();

/// Exchanges ghost cells and adds them back. Returns what this rank's Views then hold.
std::vector<double> check_random_halo(int seed, Synchronize synchronize);
/// `read_boxes`, then `add_boxes`.
void check_random_boxes(int seed, Synchronize synchronize);
/// Redistributes from a sharding to boxes, to other boxes and to another sharding.
void check_random_partitions(int seed, Synchronize synchronize);

/// Some of the world's ranks, in any order.
inline Mesh random_mesh(RandomShardings& random) {
  const int ranks = random.one_in(4) ? random.between(1, world_size()) : world_size();
  return {MPI_COMM_WORLD, random.mesh(ranks), random.rank_list(ranks, world_size())};
}

/// From one to three dims, and now and then long enough for many chunks.
inline Indices random_shape(RandomShardings& random) {
  Indices shape = random.shape(3, random.one_in(4) ? 24 : 7);
  return shape.empty() ? Indices{1} : shape;
}

inline TensorForm random_form(RandomShardings& random, int dims) {
  return {.order = Order(random.rank_list(dims, dims)), .padding = random.between(0, 2)};
}

/// Memory of this rank alone.
inline TestTensor local_array(const Indices& extents, const TensorForm& form) {
  const Mesh self(MPI_COMM_SELF, "1");
  return {self, {self.shape(), extents, "R"}, form};
}

/// Calls `visit` with the tensor's piece as a typed View.
template <class Visit>
auto with_view(const TestTensor& tensor, const Visit& visit) {
  const AnyShardedView& view = tensor.view();
  if (view.dims() == 1) return visit(view.local<double*, Kokkos::LayoutStride>());
  if (view.dims() == 2) return visit(view.local<double**, Kokkos::LayoutStride>());
  return visit(view.local<double***, Kokkos::LayoutStride>());
}

/// Each index of an array of these extents, row-major.
inline std::vector<Indices> all_indices(const Indices& extents) {
  std::vector<Indices> all{{}};
  for (const std::int64_t extent : extents) {
    for (const Indices& outer : std::exchange(all, {})) {
      for (std::int64_t i = 0; i < extent; ++i) all.emplace_back(outer).push_back(i);
    }
  }
  return all;
}

/// A number whose sums with others depend on their order.
inline double inexact(std::int64_t a, std::int64_t b) {
  return 1.0 / static_cast<double>(3 + (7 * a + 131 * b) % 1009);
}

}  // namespace ostraka::test
