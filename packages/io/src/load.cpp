#include <optional>
#include <ostraka/comm/detail/agree.hpp>
#include <ostraka/io/detail/read_piece.hpp>
#include <ostraka/io/load.hpp>

namespace ostraka {
namespace {

AnyShardedView load_tensor(const std::string& path, const std::optional<std::string>& name,
                           const Mesh& mesh, const PlacementSpec& placements) {
  std::optional<detail::TensorFile> file;
  const detail::StoredTensor* tensor = nullptr;
  Sharding sharding;
  // Ranks may see different files under one path.
  detail::agree_on(mesh, "load", [&] {
    file.emplace(path);
    tensor = name ? &file->find(*name) : &file->only();
    sharding = Sharding(mesh.shape(), tensor->shape, placements);
    return to_string(tensor->element_type) + " " + to_string(sharding);
  });

  AnyShardedView view;
  detail::agree(mesh, "load", [&] {
    detail::Form form;
    form.type = tensor->element_type;
    form.dims = sharding.dims();
    form.memory = &detail::memory_of(Space::host);
    form.order = Order::right(form.dims);
    view = detail::allocate(tensor->name, mesh, tensor->shape, sharding, form,
                            detail::Contents::uninitialized);
    detail::read_piece(file->input(), *tensor, view);
  });
  return view;
}

}  // namespace

AnyShardedView load(const std::string& path, const std::string& name, const Mesh& mesh,
                    const PlacementSpec& placements) {
  return load_tensor(path, name, mesh, placements);
}

AnyShardedView load(const std::string& path, const Mesh& mesh, const PlacementSpec& placements) {
  return load_tensor(path, std::nullopt, mesh, placements);
}

}  // namespace ostraka
