#include "harness/tensors.hpp"

#include <cstdlib>
#include <ostraka/view/wrap.hpp>

namespace bench {
namespace {

template <class DataType, class Layout>
ostraka::AnyShardedView rewrap(const ostraka::AnyShardedView& view, const ostraka::Mesh& mesh) {
  return ostraka::wrap(view.local<DataType, Layout, Kokkos::HostSpace>(), mesh, view.sharding());
}

ostraka::AnyShardedView on_mesh(const ostraka::AnyShardedView& view, const ostraka::Mesh& mesh) {
  if (view.dims() == 3) return rewrap<double***, Kokkos::LayoutRight>(view, mesh);
  if (view.stride(1) == 1) return rewrap<double**, Kokkos::LayoutRight>(view, mesh);
  return rewrap<double**, Kokkos::LayoutLeft>(view, mesh);
}

Cut cut_of(const ostraka::AnyShardedView& view) {
  const ostraka::Placement& placement = view.sharding().placements().front();
  if (placement.is_cut()) return placement.dim() == 0 ? Cut::rows : Cut::columns;
  return placement.is_partial() ? Cut::terms : Cut::copies;
}

}  // namespace

Meshes make_meshes() {
  // Each of the two ranks gets the shared memory that it would have on a full node.
  constexpr int full_node = 256;
  ostraka::configure({.ring_bytes = ostraka::Settings().ring_bytes / full_node * 2});
  Meshes meshes{ostraka::Mesh(MPI_COMM_WORLD, "x=-1"), {}};
  // Congruent communicators share their settings, so the second mesh lies over a reversed one, and
  // its rank list undoes the reversal.
  const int size = meshes.node.size();
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, size - world_rank(), &reversed);
  std::vector<int> ranks;
  for (int rank = size - 1; rank >= 0; --rank) ranks.push_back(rank);
  if (size > 1) setenv("OSTRAKA_SHARED_MEMORY", "0", 1);
  meshes.mpi_only = ostraka::Mesh(reversed, "x=-1", ranks);
  MPI_Comm_free(&reversed);
  return meshes;
}

Ends Ends::on(const ostraka::Mesh& mesh) const {
  return {on_mesh(source, mesh), on_mesh(target, mesh)};
}

Ends allocate(const ostraka::Mesh& mesh, const MoveForm& form, bool node_shared) {
  const int dims = static_cast<int>(form.shape.size());
  const auto make = [&](const char* label, const std::string& placements, bool column_major) {
    const auto order = column_major ? ostraka::Order::left(dims) : ostraka::Order::right(dims);
    return ostraka::AnyShardedView(
        label, mesh, form.shape, placements, ostraka::element_type_of<double>,
        {.space = ostraka::Space::host, .order = order, .node_shared = node_shared});
  };
  return {make("source", form.from, false), make("target", form.to, form.column_major_target)};
}

MatrixMove as_matrix(const Ends& ends) {
  const Index cols = ends.source.extent(-1);
  return {.rows = ends.source.sharding().elements() / cols,
          .cols = cols,
          .from = cut_of(ends.source),
          .to = cut_of(ends.target),
          .input = ends.input(),
          .output = ends.output()};
}

}  // namespace bench
