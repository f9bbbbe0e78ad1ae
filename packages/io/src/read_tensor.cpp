#include "read_tensor.hpp"

#include <algorithm>
#include <optional>

#include "formats/headers.hpp"
#include "kernels/copy/tile_job.hpp"
#include "kernels/types/arithmetic.hpp"
#include "one_version.hpp"
#include "outside_saves.hpp"
#include "parts/stream.hpp"
#include "parts/tell.hpp"
#include "view/engine/call.hpp"

namespace ostraka::detail {
namespace {

/// Of the terms of a sum or a product, the first is the value and the others are 0 or 1. The terms
/// of the other operations are copies.
std::optional<int> identity_held(const Sharding& sharding, int rank) {
  const Axes axes = identity_axes(sharding);
  for (int axis = 0; axis < sharding.mesh_shape().axes(); ++axis) {
    if (!contains(axes, axis) || sharding.mesh_shape().coordinate(rank, axis) == 0) continue;
    return sharding.placements()[axis].op() == ReduceOp::sum ? 0 : 1;
  }
  return std::nullopt;
}

}  // namespace

void read_tensor(const TensorFile& file, const StoredTensor& tensor, const AnyShardedView& view,
                 const TensorBox* box) {
  if (!view.mesh().contains_me()) return;
  require_one_version(file, tensor, view.mesh());
  read_tensor_unchecked(file, tensor, view, box);
  verify_read_together(file, tensor, view.mesh());
}

void read_tensor_unchecked(const TensorFile& file, const StoredTensor& tensor,
                           const AnyShardedView& view, const TensorBox* box) {
  if (!view.mesh().contains_me()) return;
  const ProfiledRegion region("ostraka::load");
  const std::int64_t workspace = view.mesh().settings().workspace_bytes;
  const auto identity = identity_held(view.sharding(), view.mesh().rank());
  const Layout layout =
      identity ? own_layout({view.sharding(), view.element_type(), tensor.column_major, workspace})
               : layout_to_load(view.sharding(), box ? box_of(tensor, *box) : tensor, workspace);

  Fault fault("load");
  stream_parts(view, layout, Direction::load, fault, [&](const Part& part) {
    if (!identity)
      return box ? read_part_of_box(file, tensor, *box, part) : file.read(tensor, part);
    if (!can_reduce(layout.type, ReduceOp::sum)) {
      throw ShardingError("elements of type " + to_string(layout.type) +
                          " can only be moved, so they cannot be the terms of a P; use R instead");
    }
    with_type_of(layout.type, [&]<class T>(TypeTag<T>) {
      std::fill_n(reinterpret_cast<T*>(part.data), part.bytes() / part.element_bytes,
                  convert<T>(static_cast<double>(*identity)));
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
                               const PlacementSpec& placements, Space space, bool column_major,
                               const TensorBox* box) {
  const int dims = static_cast<int>(tensor.shape.size());
  const Order order = column_major ? Order::left(dims) : Order::right(dims);
  const Form form{tensor.element_type, dims, &memory_of(space), false, false, order};
  AnyShardedView view;
  agree_on(mesh, "load", [&] {
    view = allocate(tensor.name, mesh, box ? box_of(tensor, *box).shape : tensor.shape, placements,
                    form, Contents::uninitialized);
    return describe(tensor_of(view)) + (box ? " at " + to_string(box->offset.values()) : "");
  });
  read_tensor(file, tensor, view, box);
  return with_origin(std::move(view), Fingerprint() + tensor.name);
}

void await_saves(const std::string& path, const Mesh& mesh) {
  const Group readers(mesh);
  // A member may still be in a save that the others took no part in, so none looks before all are
  // here.
  agree(readers, "load", [&] { await_outside_saves(path, &readers); });
}

PathFacts look_up_together(const Group& group, const std::string& path, FolderChoice choice) {
  std::string record;
  agree(group, "load", [&] {
    if (group.position() > 0) return;
    const PathFacts found = look_up(path, main_name_in(path, choice));
    record = as_record(found.version) + found.main_name + '\0' +
             (found.manifest ? '+' + *found.manifest : "");
  });
  record = first_members(group, "load", std::move(record));
  PathFacts found{record.c_str() + sizeof(FileVersion), {}, from_record<FileVersion>(record)};
  const std::size_t end = sizeof(FileVersion) + found.main_name.size() + 1;
  if (end < record.size()) found.manifest = record.substr(end + 1);
  return found;
}

std::shared_ptr<const TensorFile> open_together(const std::string& path, const Mesh& mesh,
                                                FolderChoice choice) {
  await_saves(path, mesh);
  PathFacts found = look_up_together(mesh, path, choice);

  std::shared_ptr<const TensorFile> file;
  // Ranks may see different files under one path, and how they read depends on all of this.
  agree_on(mesh, "load", [&] {
    file = std::make_shared<const TensorFile>(path, std::move(found));
    note_opened(*file);
    if (mesh.contains_me()) file->check_files(mesh.rank(), mesh.size());
    std::string facts;
    for (const StoredTensor& tensor : file->tensors()) {
      facts += (facts.empty() ? "" : "; ") + facts_of(*file, tensor);
    }
    for (const auto& [key, value] : file->catalogue().metadata) facts += "; " + key + "=" + value;
    return "[" + summary_of(facts) + "]";
  });
  return file;
}

}  // namespace ostraka::detail
