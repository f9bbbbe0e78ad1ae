#include <filesystem>
#include <ostraka/comm/detail/agree.hpp>
#include <ostraka/io/checkpoint.hpp>
#include <ostraka/io/detail/read_tensor.hpp>
#include <ostraka/io/load.hpp>

#include "describe.hpp"
#include "formats/headers.hpp"
#include "formats/manifest.hpp"
#include "kernels/tile_job.hpp"
#include "one_version.hpp"
#include "outside_saves.hpp"

namespace ostraka {
namespace {

using detail::StoredTensor;
using detail::TensorFile;

/// Without a name, the only tensor. Collective, since ranks may pass different names, or have
/// opened the file apart.
const StoredTensor& choose(const TensorFile& file, const std::string* name, const Mesh& mesh) {
  const StoredTensor* tensor = nullptr;
  detail::agree_on(mesh, "load", [&] {
    tensor = name != nullptr ? &file.find(*name) : &file.only();
    return facts_of(file, *tensor);
  });
  return *tensor;
}

void fill_target(const TensorFile& file, const std::string* name, const AnyShardedView& view) {
  const detail::Tensor& target = detail::tensor_of(view);
  if (!target.mesh.contains_me()) return;
  const StoredTensor& tensor = choose(file, name, target.mesh);
  detail::agree_on(target.mesh, "load_into", [&] {
    const auto refuse = [&](const std::string& problem) {
      throw ShardingError("cannot load " + detail::excerpt(tensor.name) + " of '" + file.path() +
                          "', " + to_string(tensor.element_type) + " " + to_string(tensor.shape) +
                          ", into " + describe(target) + ": " + problem);
    };
    if (target.sharding.global_shape() != tensor.shape) refuse("give the target that shape");
    if (!detail::can_convert(tensor.element_type, target.piece.type)) {
      refuse("its elements cannot be converted; give the target their type");
    }
    if (target.piece.read_only) refuse("the target is a View of const");
    return describe_form(target);
  });
  read_tensor(file, tensor, view);
}

}  // namespace

AnyShardedView load(const std::string& path, const std::string& name, const Mesh& mesh,
                    const PlacementSpec& placements) {
  const auto file = detail::open_together(path, mesh);
  return read_new_tensor(*file, choose(*file, &name, mesh), mesh, placements);
}

AnyShardedView load(const std::string& path, const Mesh& mesh, const PlacementSpec& placements) {
  const auto file = detail::open_together(path, mesh);
  return read_new_tensor(*file, choose(*file, nullptr, mesh), mesh, placements);
}

void load_into(const std::string& path, const std::string& name, const AnyShardedView& target) {
  if (!target.mesh().contains_me()) return;
  fill_target(*detail::open_together(path, target.mesh()), &name, target);
}

void load_into(const std::string& path, const AnyShardedView& target) {
  if (!target.mesh().contains_me()) return;
  fill_target(*detail::open_together(path, target.mesh()), nullptr, target);
}

std::vector<TensorInfo> list_tensors(const std::string& path) {
  detail::await_outside_saves(path);
  const TensorFile file(path);
  note_opened(file);
  return {file.tensors().begin(), file.tensors().end()};
}

bool has_checkpoint(const std::string& folder, const Mesh& mesh) {
  detail::await_saves(folder, mesh);
  bool found = false;
  detail::agree_on(mesh, "has_checkpoint", [&] {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::file_type type =
        fs::symlink_status(fs::path(folder) / detail::manifest_name, error).type();
    if (type == fs::file_type::none) detail::fail_to_read(folder, error.message());
    // `Checkpoint` opens files too, and to deny one would start a run from the beginning.
    found = type != fs::file_type::not_found || fs::is_regular_file(folder, error);
    return "'" + folder + (found ? "' and sees one" : "' and sees none");
  });
  return found;
}

Checkpoint::Checkpoint(const std::string& path, const Mesh& mesh)
    : mesh_(mesh),
      file_(open_together(path, mesh, detail::FolderChoice::checkpoint)),
      tensors_(file_->tensors().begin(), file_->tensors().end()) {}

const Metadata& Checkpoint::metadata() const { return file_->catalogue().metadata; }

AnyShardedView Checkpoint::load(const std::string& name, const PlacementSpec& placements) const {
  return read_new_tensor(*file_, choose(*file_, &name, mesh_), mesh_, placements);
}

void Checkpoint::load_into(const std::string& name, const AnyShardedView& target) const {
  fill_target(*file_, &name, target);
}

}  // namespace ostraka
