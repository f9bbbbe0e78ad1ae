#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <ostraka/view/halo_view.hpp>
#include <ostraka/view/wrap.hpp>

#include "allocate.hpp"
#include "comm/agree.hpp"
#include "plan/cover.hpp"
#include "view/describe.hpp"

namespace ostraka::detail {
namespace {

/// A dim's entry of a list that has one for each dim, or one for all.
template <class List>
typename List::value_type entry_for(const List& list, int dim, int dims, const std::string& name) {
  if (list.size() == 1 || std::ssize(list) == dims) return list[list.size() == 1 ? 0 : dim];
  throw ShardingError("the halo's " + name + " has " + std::to_string(list.size()) +
                      " entries; give one for each of the " + std::to_string(dims) +
                      " dims, or one for all");
}

/// Gives the tensor its cover, and returns the extents of this rank's piece with ghost cells.
DimArray add_ghosts(Tensor& tensor, const Halo& halo, const DimArray& fixed) {
  const int dims = tensor.sharding.dims();
  Ghosts ghosts{.corners = halo.corners};
  for (int d = 0; d < dims; ++d) {
    const Halo::Width width = entry_for(halo.widths, d, dims, "widths");
    ghosts.below[d] = width.below;
    ghosts.above[d] = width.above;
    ghosts.periodic[d] = !halo.periodic.empty() && entry_for(halo.periodic, d, dims, "periodic");
    if (fixed[d] == 0 || (width.below == 0 && width.above == 0)) continue;
    throw ShardingError("the View's type fixes the extent of dim " + std::to_string(d) +
                        ", so its ghost width must be 0");
  }
  auto cover = std::make_shared<const Cover>(tensor.sharding, ghosts);

  std::vector<std::int64_t> widest = tensor.sharding.global_shape();
  for (int d = 0; d < dims; ++d) {
    widest[d] = saturating_add(widest[d], saturating_add(ghosts.below[d], ghosts.above[d]));
  }
  Sharding({}, widest, {}).check_bytes(tensor.piece.type.bytes);
  require_form(tensor, tensor.piece, fixed);
  tensor.cover = std::move(cover);

  DimArray extents{};
  if (!tensor.mesh.contains_me()) return extents;
  const std::vector<std::int64_t> own = tensor.sharding.local_shape(tensor.mesh.rank());
  for (int d = 0; d < dims; ++d) extents[d] = ghosts.below[d] + own[d] + ghosts.above[d];
  return extents;
}

/// Ghost cells in a dim leave gaps between the interior's rows along it.
Adjacency adjacency_of_interior(const Tensor& tensor) {
  const Ghosts& ghosts = *tensor.cover->ghosts;
  std::vector<std::int64_t> widest = tensor.sharding.global_shape();
  for (int d = 0; d < tensor.piece.dims; ++d) widest[d] += ghosts.below[d] + ghosts.above[d];
  Adjacency adjacency = Adjacency::dense(tensor.piece.order, widest);
  for (int d = 0; d < tensor.piece.dims; ++d) {
    if (ghosts.below[d] + ghosts.above[d] > 0) adjacency.part_from_slower(d);
  }
  return adjacency;
}

AnyShardedView interior_of(Tensor tensor, std::optional<Adjacency> adjacency = {}) {
  Piece& piece = tensor.piece;
  const Ghosts ghosts = *std::exchange(tensor.cover, nullptr)->ghosts;
  piece.strided = true;
  piece.adjacency = adjacency;
  piece.padded_view.reset();
  if (!tensor.mesh.contains_me()) return AnyShardedView(std::move(tensor));
  const std::vector<std::int64_t> own = tensor.sharding.local_shape(tensor.mesh.rank());
  std::copy(own.begin(), own.end(), piece.extents.begin());
  for (int d = 0; d < piece.dims && piece.elements() > 0; ++d) {
    piece.data += ghosts.below[d] * piece.strides[d] * piece.type.bytes;
  }
  return AnyShardedView(std::move(tensor));
}

void adopt_ghosted(Tensor& tensor, const Halo& halo, const DimArray& fixed) {
  Piece& piece = tensor.piece;
  if (tensor.sharding.dims() != piece.dims) {
    throw ShardingError("the View has rank " + std::to_string(piece.dims) + ", but the shape is " +
                        to_string(tensor.sharding.global_shape()));
  }
  const DimArray expected = add_ghosts(tensor, halo, fixed);
  if (!tensor.mesh.contains_me()) {
    const Form form = piece;
    static_cast<Form&>(piece = {}) = form;
    return;
  }
  const std::vector<std::int64_t> own = tensor.sharding.local_shape(tensor.mesh.rank());
  if (std::count(own.begin(), own.end(), 0) > 0) return;  // Nothing is exchanged: any View will do.
  if (piece.data == nullptr) throw ShardingError("the View is unallocated");
  if (piece.extents == expected) return;
  throw ShardingError("the View has extents " + to_string(piece.shape()) + ", but position " +
                      std::to_string(tensor.mesh.rank()) + " of " + describe_form(tensor) +
                      " needs " + to_string(std::span(expected.data(), piece.dims)) +
                      "; list pieces of other sizes, as in S(0,sizes=[3,3,4])");
}

/// The pieces without their ghost cells, for their sharding alone. Collective.
AnyShardedView inner_pieces(const std::string& label, Piece piece, const Mesh& mesh,
                            const PlacementSpec& placements, const Halo& halo) {
  const auto strip_ghosts = [&] {
    const bool is_empty = piece.elements() == 0 || !mesh.contains_me();
    std::string widths = "ghost widths";
    for (int d = 0; d < piece.dims; ++d) {
      const Halo::Width width = entry_for(halo.widths, d, piece.dims, "widths");
      const std::int64_t ghosts = saturating_add(std::max<std::int64_t>(width.below, 0),
                                                 std::max<std::int64_t>(width.above, 0));
      if (piece.extents[d] < ghosts && !is_empty) {
        throw ShardingError("dim " + std::to_string(d) + " of the View is shorter than its " +
                            std::to_string(ghosts) + " ghost cells");
      }
      piece.extents[d] = std::max<std::int64_t>(0, piece.extents[d] - ghosts);
      widths += " " + std::to_string(width.below) + ":" + std::to_string(width.above);
    }
    return widths;
  };
  agree_on(mesh, "from_local", [&] {
    return with_subject([&] { return "from_local of " + in_quotes(label); }, strip_ghosts);
  });
  return from_local(label, std::move(piece), mesh, placements);
}

}  // namespace

AnyHaloView::AnyHaloView(const std::string& label, const Mesh& mesh, const Shape& shape,
                         const PlacementSpec& placements, const Halo& halo, const Form& form,
                         const DimArray& fixed, bool node_shared) {
  Form wanted = form;
  if (form.strided) wanted.order = {};
  tensor_ = AnyShardedView(allocate_widened(
      label, mesh, shape, placements, wanted, Contents::zeros, node_shared,
      [&](Tensor& tensor) { tensor.piece.extents = add_ghosts(tensor, halo, fixed); }));
  interior_ = interior_of(tensor_of(tensor_), adjacency_of_interior(tensor_of(tensor_)));
}

AnyHaloView::AnyHaloView(const std::string& label, Piece piece, const Mesh& mesh,
                         const Shape& shape, const PlacementSpec& placements, const Halo& halo,
                         const DimArray& fixed) {
  with_subject([&] { return "wrap of " + in_quotes(label); },
               [&] {
                 Tensor tensor{label, mesh, {mesh.shape(), shape, placements}, std::move(piece)};
                 adopt_ghosted(tensor, halo, fixed);
                 tensor_ = AnyShardedView(std::move(tensor));
               });
  interior_ = interior_of(tensor_of(tensor_));
}

AnyHaloView::AnyHaloView(const std::string& label, Piece piece, const Mesh& mesh,
                         const PlacementSpec& placements, const Halo& halo, const DimArray& fixed) {
  const AnyShardedView inner = inner_pieces(label, piece, mesh, placements, halo);
  Tensor tensor{label, mesh, inner.sharding(), std::move(piece)};
  tensor.shape_known = tensor_of(inner).shape_known;
  with_subject([&] { return "from_local of " + in_quotes(label); },
               [&] { adopt_ghosted(tensor, halo, fixed); });
  tensor_ = AnyShardedView(std::move(tensor));
  interior_ = interior_of(tensor_of(tensor_));
}

std::int64_t AnyHaloView::offset(int dim) const {
  const Tensor& tensor = tensor_of(tensor_);
  const std::int64_t extent = tensor_.extent(dim);
  if (!tensor.mesh.contains_me()) return extent;
  const int d = dim < 0 ? dim + tensor.piece.dims : dim;
  return tensor.sharding.global_offset(tensor.mesh.rank())[d] - tensor.cover->ghosts->below[d];
}

}  // namespace ostraka::detail
