#include <algorithm>
#include <ostraka/io/checkpoint.hpp>

#include "comm/mesh_state.hpp"
#include "formats/headers.hpp"
#include "output_file.hpp"
#include "outside_saves.hpp"
#include "parts/tell.hpp"
#include "save/copies.hpp"
#include "save/group_writer.hpp"
#include "save/savers.hpp"
#include "save/xdmf_file.hpp"
#include "view/engine/call.hpp"

namespace ostraka {
namespace detail {
namespace {

/// Ranks may hold a tensor in different orders. That of its mesh's first is the one saved.
void choose_orders(const Group& group, const std::vector<NamedTensor>& tensors,
                   std::vector<PlannedTensor>& planned) {
  std::vector<std::string> mine;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const AnyShardedView& view = tensors[i].view;
    if (view.mesh().rank() != 0 || view.dims() < 2) continue;
    if (tensor_of(view).piece.order == Order::left(view.dims())) mine.push_back(std::to_string(i));
  }
  for (const auto& [position, numbers] : gather_records(group, "save", joined(mine))) {
    for (const std::string& i : strings_in(numbers)) planned[std::stoul(i)].column_major = true;
  }
}

void save_in_group(const Group& group, std::optional<FileFormat> format, const std::string& path,
                   const std::vector<NamedTensor>& tensors, const SaveOptions& options) {
  std::vector<PlannedTensor> planned;
  std::optional<XdmfFile> xdmf;
  agree_on(group, "save", [&] {
    if (!format) {
      fail_to_write(path,
                    "its name tells no format; end it in .npy, .safetensors, "
                    ".safetensors.index.json, .h5 or .hdf5, or call save_checkpoint");
    }
    std::string facts;
    for (const auto& [name, view] : tensors) {
      if (!tensor_of(view).shape_known && group.position() >= 0) {
        throw ShardingError("cannot save " + describe(tensor_of(view)));
      }
      planned.push_back({name, view.mesh(), view.sharding(), view.element_type()});
      facts += (facts.empty() ? "" : "; ") +
               summary_of("'" + name + "', " + describe_form(tensor_of(view)));
    }
    require_storable(path, *format, planned, options);
    const auto is_known = [](const NamedTensor& one) { return tensor_of(one.view).shape_known; };
    if (options.xdmf && std::ranges::all_of(tensors, is_known)) {
      with_subject([&] { return "cannot save to '" + path + "'"; },
                   [&] { xdmf.emplace(path, planned, *options.xdmf, options.replace); });
      if (group.position() == 0) xdmf->old_steps();  // It refuses before anything is written.
    }
    return "[" + summary_of(facts) + "] to '" + path + (options.xdmf ? "' with XDMF" : "'");
  });
  if (group.position() < 0) {
    return note_outside_save(group, path, *format, tensors, options.metadata);
  }
  choose_orders(group, tensors, planned);
  compare_copies(group, path, tensors, planned);

  GroupWriter writer(group, path, *format, planned, options);
  for (const NamedTensor& tensor : tensors) writer.write(tensor.view);
  writer.commit();
  note_own_save(group, path, *format);
  if (!options.xdmf) return;
  agree(group, "save", [&] {
    if (xdmf && group.position() == 0) xdmf->write();
  });
}

void save_as(std::optional<FileFormat> format, const std::string& path,
             const std::vector<NamedTensor>& tensors, const SaveOptions& options) {
  if (tensors.empty()) {
    throw ShardingError("cannot save to '" + path + "': no tensor is listed, so no mesh is known");
  }
  const ProfiledRegion region("ostraka::save");
  const Group group =
      collectively(tensors.front().view.mesh(), {}, [&] { return group_of(path, tensors); });
  collectively(group, fingerprint_of_save(group, tensors),
               [&] { save_in_group(group, format, path, tensors, options); });
}

}  // namespace
}  // namespace detail

void save(const std::string& path, const std::vector<NamedTensor>& tensors,
          const SaveOptions& options) {
  detail::save_as(format_of(path), path, tensors, options);
}

void save(const std::string& path, const AnyShardedView& view, const SaveOptions& options) {
  const NamedTensor named(view.label().empty() ? detail::lone_tensor_name : view.label(), view);
  save(path, std::vector{named}, options);
}

void save_checkpoint(const std::string& folder, const std::vector<NamedTensor>& tensors,
                     const Metadata& metadata, const CheckpointOptions& options) {
  detail::save_as(FileFormat::checkpoint, folder, tensors,
                  {.metadata = metadata, .replace = options.replace});
}

}  // namespace ostraka
