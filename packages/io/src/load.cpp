#include <filesystem>
#include <ostraka/io/checkpoint.hpp>
#include <ostraka/io/load.hpp>

#include "comm/agree.hpp"
#include "formats/headers.hpp"
#include "formats/manifest.hpp"
#include "kernels/copy/tile_job.hpp"
#include "one_version.hpp"
#include "read_tensor.hpp"
#include "view/call_arguments.hpp"
#include "view/describe.hpp"

namespace ostraka {
namespace {

using detail::collectively;
using detail::Fingerprint;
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

using Read = void (*)(const TensorFile&, const StoredTensor&, const AnyShardedView&,
                      const TensorBox*);

void fill_target(const TensorFile& file, const std::string* name, const AnyShardedView& view,
                 Read read, const TensorBox* box) {
  const detail::Tensor& target = detail::tensor_of(view);
  const StoredTensor& tensor = choose(file, name, target.mesh);
  detail::agree_on(target.mesh, "load_into", [&] {
    const auto refuse = [&](const std::string& problem) {
      throw ShardingError("cannot load " + detail::excerpt(tensor.name) + " of '" + file.path() +
                          "', " + to_string(tensor.element_type) + " " + to_string(tensor.shape) +
                          ", into " + describe(target) + ": " + problem);
    };
    if (target.sharding.global_shape() != (box ? box_of(tensor, *box).shape : tensor.shape))
      refuse("give the target that shape, or give the offset of a box");
    if (!detail::can_convert(tensor.element_type, target.piece.type)) {
      refuse("its elements cannot be converted; give the target their type");
    }
    if (target.piece.read_only) refuse("the target is a View of const");
    return describe_form(target) + (box ? " at " + to_string(box->offset.values()) : "");
  });
  read(file, tensor, view, box);
}

// `open()` returns the file, and may be collective.

template <class Open>
AnyShardedView load_new(const Open& open, const std::string* name, const Mesh& mesh,
                        const PlacementSpec& placements, Space space, bool column_major = false,
                        const TensorBox* box = nullptr) {
  return collectively(mesh, Fingerprint() + "load", [&] {
    const std::shared_ptr<const TensorFile> file = open();
    return read_new_tensor(*file, choose(*file, name, mesh), mesh, placements, space, column_major,
                           box);
  });
}

template <class Open>
void load_target(const Open& open, const std::string* name, const AnyShardedView& target,
                 Read read = detail::read_tensor, const TensorBox* box = nullptr) {
  if (!target.mesh().contains_me()) return;
  const Fingerprint call = detail::CallArguments({}, Fingerprint() + "load_into").writes(target);
  collectively(target.mesh(), call, [&] { fill_target(*open(), name, target, read, box); });
}

bool holds_checkpoint(const std::string& folder) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_type type =
      fs::symlink_status(fs::path(folder) / detail::manifest_name, error).type();
  if (type == fs::file_type::none) detail::fail_to_read(folder, error.message());
  // `Checkpoint` opens files too, and to deny one would start a run from the beginning.
  return type != fs::file_type::not_found || fs::is_regular_file(folder, error);
}

}  // namespace

AnyShardedView load(const std::string& path, const std::string& name, const Mesh& mesh,
                    const PlacementSpec& placements, Space space) {
  return load_new([&] { return detail::open_together(path, mesh); }, &name, mesh, placements,
                  space);
}

AnyShardedView load(const std::string& path, const Mesh& mesh, const PlacementSpec& placements,
                    Space space) {
  return load_new([&] { return detail::open_together(path, mesh); }, nullptr, mesh, placements,
                  space);
}

void load_into(const std::string& path, const std::string& name, const AnyShardedView& target) {
  load_target([&] { return detail::open_together(path, target.mesh()); }, &name, target);
}

void load_into(const std::string& path, const AnyShardedView& target) {
  load_target([&] { return detail::open_together(path, target.mesh()); }, nullptr, target);
}

AnyShardedView load(const std::string& path, const std::string& name, const Mesh& mesh,
                    const PlacementSpec& placements, const TensorBox& box, Space space) {
  return load_new([&] { return detail::open_together(path, mesh); }, &name, mesh, placements, space,
                  false, &box);
}

void load_into(const std::string& path, const std::string& name, const AnyShardedView& target,
               const Shape& offset) {
  const TensorBox box{offset, target.sharding().global_shape()};
  load_target([&] { return detail::open_together(path, target.mesh()); }, &name, target,
              detail::read_tensor, &box);
}

std::vector<TensorInfo> list_tensors(const std::string& path) {
  return TensorReader(path).tensors();
}

bool has_checkpoint(const std::string& folder, const Mesh& mesh) {
  return collectively(mesh, Fingerprint() + "has_checkpoint", [&] {
    detail::await_saves(folder, mesh);
    bool found = false;
    detail::agree_on(mesh, "has_checkpoint", [&] {
      found = holds_checkpoint(folder);
      return "'" + folder + (found ? "' and sees one" : "' and sees none");
    });
    return found;
  });
}

AnyShardedView TensorReader::load(const std::string& name, const PlacementSpec& placements,
                                  Space space) const {
  return load(name, mesh_, placements, false, space);
}

AnyShardedView TensorReader::load(const std::string& name, const Mesh& mesh,
                                  const PlacementSpec& placements, bool column_major,
                                  Space space) const {
  return load_new([&] { return file_; }, &name, mesh, placements, space, column_major);
}

std::map<std::string, AnyShardedView> TensorReader::load_all(
    const std::vector<NamedSharding>& shardings, Space space) const {
  std::vector<std::string> names;
  for (const TensorInfo& tensor : tensors_) names.push_back(tensor.name);
  const auto entries = match_names(shardings, names, "'" + path() + "' has no tensor");
  std::vector<PlacementSpec> placements(names.size(), "R");
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (entries[k] != nullptr)
      placements[k] = sharding_from(*entries[k], names[k], mesh_.shape(), tensors_[k].shape);
  }
  std::map<std::string, AnyShardedView> all;
  for (std::size_t k = 0; k < names.size(); ++k)
    all[names[k]] = load(names[k], placements[k], space);
  return all;
}

void TensorReader::load_into(const std::string& name, const AnyShardedView& target) const {
  load_target([&] { return file_; }, &name, target);
}

void TensorReader::read_into(const std::string& name, const AnyShardedView& target) const {
  load_target([&] { return file_; }, &name, target, detail::read_tensor_unchecked);
}

void TensorReader::verify(const std::string& name) const {
  collectively(mesh_, Fingerprint() + "verify",
               [&] { verify_read_together(*file_, choose(*file_, &name, mesh_), mesh_); });
}

}  // namespace ostraka
