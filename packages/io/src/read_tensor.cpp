#include <algorithm>
#include <optional>
#include <ostraka/io/detail/read_tensor.hpp>
#include <ostraka/io/detail/visit_number.hpp>

#include "engine/call.hpp"
#include "formats/headers.hpp"
#include "one_version.hpp"
#include "outside_saves.hpp"
#include "parts/stream.hpp"
#include "parts/tell.hpp"

namespace ostraka::detail {
namespace {

/// Of the terms of a sum or a product, the first is the value and the others are 0 or 1. The terms
/// of the other operations are copies.
std::optional<int> identity_held(const Sharding& sharding, int rank) {
  for (int axis = 0; axis < sharding.mesh_shape().axes(); ++axis) {
    const Placement& placement = sharding.placements()[axis];
    if (!placement.is_partial() || sharding.mesh_shape().coordinate(rank, axis) == 0) continue;
    if (placement.op() == ReduceOp::sum) return 0;
    if (placement.op() == ReduceOp::prod) return 1;
  }
  return std::nullopt;
}

/// Whether few of an HDF5 dataset's chunks would be unpacked by more than one rank.
bool spans_chunks(const Sharding& sharding, const StoredTensor& tensor) {
  for (int dim = 0; dim < sharding.dims(); ++dim) {
    const std::vector<Run> runs = sharding.runs(0, dim);
    if (!runs.empty() && runs[0].length < std::min(tensor.chunk[dim], tensor.shape[dim])) {
      return false;
    }
  }
  return true;
}

Layout choose_layout(const StoredTensor& tensor, const AnyShardedView& view) {
  Holding holding{view.mesh(), view.sharding(), tensor.element_type, tensor.column_major};
  if (tensor.packed) holding.chunk = tensor.chunk;
  const Layout own = own_layout(holding);
  // A move into a `P` would leave the value with other coordinates than the first.
  if (view.sharding().has_partial() || has_long_runs(own, tensor.cuts)) return own;
  if (!tensor.chunk.empty() && spans_chunks(own.sharding, tensor)) return own;
  if (elements_in(holding.chunk) > slab_elements(view.mesh(), holding.type)) return own;
  std::int64_t dealt = 0;
  return slab_layout(holding, dealt);
}

}  // namespace

void read_tensor(const TensorFile& file, const StoredTensor& tensor, const AnyShardedView& view) {
  if (!view.mesh().contains_me()) return;
  require_one_version(file, tensor, view.mesh());
  read_tensor_unchecked(file, tensor, view);
  verify_read_together(file, tensor, view.mesh());
}

void read_tensor_unchecked(const TensorFile& file, const StoredTensor& tensor,
                           const AnyShardedView& view) {
  if (!view.mesh().contains_me()) return;
  const ProfiledRegion region("ostraka::load");
  Layout layout = choose_layout(tensor, view);
  const auto identity = identity_held(view.sharding(), view.mesh().rank());
  if (identity) layout.type = view.element_type();

  Fault fault("load");
  stream_parts(view, layout, Direction::load, fault, [&](const Part& part) {
    if (!identity) return file.read(tensor, part);
    visit_number(layout.type, [&]<class T>(T) {
      std::fill_n(reinterpret_cast<T*>(part.data), part.bytes() / part.element_bytes,
                  static_cast<T>(*identity));
    });
  });
  file.drop_cache();
  fault.throw_on_all(view.mesh());
}

void verify_read_together(const TensorFile& file, const StoredTensor& tensor, const Mesh& mesh) {
  agree(mesh, "load", [&] {
    // It has mostly read the end, so it has the least left to inflate.
    if (mesh.rank() == mesh.size() - 1) file.verify_read(tensor);
  });
}

AnyShardedView read_new_tensor(const TensorFile& file, const StoredTensor& tensor, const Mesh& mesh,
                               const PlacementSpec& placements, bool column_major) {
  const int dims = static_cast<int>(tensor.shape.size());
  const Order order = column_major ? Order::left(dims) : Order::right(dims);
  const Form form{tensor.element_type, dims, &memory_of(Space::host), false, false, order};
  AnyShardedView view;
  agree_on(mesh, "load", [&] {
    view = allocate(tensor.name, mesh, tensor.shape, placements, form, Contents::uninitialized);
    return describe(tensor_of(view));
  });
  read_tensor(file, tensor, view);
  return with_origin(std::move(view), Fingerprint() + tensor.name);
}

void await_saves(const std::string& path, const Mesh& mesh) {
  const Group readers(mesh);
  // A member may still be in a save that the others took no part in, so none looks before all are
  // here.
  agree(readers, "load", [&] { await_outside_saves(path, &readers); });
}

std::shared_ptr<const TensorFile> open_together(const std::string& path, const Mesh& mesh,
                                                FolderChoice choice) {
  await_saves(path, mesh);
  std::string main_name;
  agree(mesh, "load", [&] {
    if (mesh.rank() <= 0) main_name = main_name_in(path, choice);
  });
  main_name = first_members(mesh, "load", main_name);

  std::shared_ptr<const TensorFile> file;
  // Ranks may see different files under one path, and how they read depends on all of this.
  agree_on(mesh, "load", [&] {
    file = std::make_shared<const TensorFile>(path, main_name);
    note_opened(*file);
    if (mesh.contains_me()) file->check_files(mesh.rank(), mesh.size());
    std::string facts;
    for (const StoredTensor& tensor : file->tensors()) {
      facts += (facts.empty() ? "" : "; ") + facts_of(*file, tensor);
    }
    for (const auto& [key, value] : file->catalogue().metadata) facts += "; " + key + "=" + value;
    return summary_of(facts);
  });
  return file;
}

}  // namespace ostraka::detail
