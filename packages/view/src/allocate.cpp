#include "allocate.hpp"

#include <algorithm>

#include "comm/agree.hpp"
#include "kernels/memory/buffer.hpp"
#include "shared_piece.hpp"
#include "view/describe.hpp"
#include "view/lifetime.hpp"
#include "view/out_of_memory.hpp"
#include "view/valid_type.hpp"

namespace ostraka::detail {
namespace {

/// Without digits, since programs put the rank or the step in their labels. No label is like a
/// wrapped View's.
Fingerprint origin_of_label(std::string label) {
  std::erase_if(label, [](char c) { return c >= '0' && c <= '9'; });
  return label.empty() ? Fingerprint() : Fingerprint() + label;
}

/// The tensor without its memory.
Tensor lay_out(const std::string& label, const Mesh& mesh, const Shape& shape,
               const PlacementSpec& placements, const Form& form,
               const std::function<void(Tensor&)>& widen) {
  Tensor tensor{label, mesh, Sharding(mesh.shape(), shape, placements), {}};
  tensor.origin = origin_of_label(label);
  const int dims = tensor.sharding.dims();
  if (form.dims != dims) {
    throw ShardingError("the View has rank " + std::to_string(form.dims) + ", but the shape " +
                        to_string(shape.values()) + " has " + std::to_string(dims) + " dims");
  }
  if (form.order.dims() != dims && form.order.dims() != 0) {
    throw ShardingError("the memory order lists " + std::to_string(form.order.dims()) +
                        " dims, but the shape " + to_string(shape.values()) + " has " +
                        std::to_string(dims));
  }
  require_valid(form.type);
  tensor.sharding.check_bytes(form.type.bytes);

  Piece& piece = tensor.piece;
  static_cast<Form&>(piece) = form;
  piece.read_only = piece.strided = false;
  if (form.order.dims() == 0) {
    piece.order = form.memory->defaults_to_left ? Order::left(dims) : Order::right(dims);
  }
  if (mesh.contains_me()) {
    const std::vector<std::int64_t> extents = tensor.sharding.local_shape(mesh.rank());
    std::copy(extents.begin(), extents.end(), piece.extents.begin());
  }
  if (widen) widen(tensor);
  piece.strides = dense_strides(piece.order, piece.extents);
  return tensor;
}

std::int64_t piece_bytes(const Piece& piece) {
  std::int64_t bytes = piece.type.bytes;
  for (const std::int64_t extent : piece.shape()) bytes *= extent;
  return bytes;
}

}  // namespace

AnyShardedView allocate(const std::string& label, const Mesh& mesh, const Shape& shape,
                        const PlacementSpec& placements, const Form& form, Contents contents,
                        bool node_shared) {
  return AnyShardedView(
      allocate_widened(label, mesh, shape, placements, form, contents, node_shared, {}));
}

Tensor allocate_widened(const std::string& label, const Mesh& mesh, const Shape& shape,
                        const PlacementSpec& placements, const Form& form, Contents contents,
                        bool node_shared, const std::function<void(Tensor&)>& widen) {
  require_kokkos();
  Tensor tensor;
  const auto make = [&] {
    tensor = with_subject([&] { return "allocating " + in_quotes(label); },
                          [&] { return lay_out(label, mesh, shape, placements, form, widen); });
    tensor.is_result = contents == Contents::uninitialized && !node_shared;
    if (!mesh.contains_me()) return;
    const std::int64_t bytes = piece_bytes(tensor.piece);
    if (!tensor.is_result && place_in_shared_memory(tensor, bytes, node_shared)) return;
    Allocation allocation;
    try {
      allocation = allocate_bytes(*form.memory, label, bytes);
    } catch (const OutOfMemory& error) {
      explain_out_of_memory(
          error, tensor.sharding, form.type,
          tensor.is_result ? "have the call write into(...) a View that is" : "make it");
    }
    tensor.piece.data = allocation.data;
    tensor.piece.owner = std::move(allocation.tracker);
    if (contents == Contents::zeros) fill_with_zeros(*form.memory, allocation.data, bytes);
  };
  if (node_shared) {
    agree_on(mesh, "NodeShared allocation", [&] {
      make();
      return describe_form(tensor);
    });
  } else {
    make();
  }
  return tensor;
}

}  // namespace ostraka::detail
