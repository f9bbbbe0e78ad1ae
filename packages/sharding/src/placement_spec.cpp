#include <ostraka/sharding/placement_spec.hpp>
#include <ostraka/sharding/sharding.hpp>

#include "parse_placements.hpp"
#include "scanner.hpp"

namespace ostraka {
namespace {

/// An exact match wins; otherwise case is ignored, if that leaves one axis.
int find_axis(const MeshShape& mesh, const std::string& name) {
  if (mesh.has_axis(name) || name.empty()) return mesh.axis(name);
  std::vector<int> alike;
  for (int axis = 0; axis < mesh.axes(); ++axis) {
    if (detail::lower_case(mesh.name(axis)) == detail::lower_case(name)) alike.push_back(axis);
  }
  return alike.size() == 1 ? alike.front() : mesh.axis(name);
}

std::vector<Placement> by_name(const std::vector<NamedPlacement>& named, const MeshShape& mesh) {
  std::vector<Placement> placements(mesh.axes());
  std::vector<bool> given(mesh.axes());
  for (const NamedPlacement& entry : named) {
    const int axis = find_axis(mesh, entry.axis);
    if (given[axis]) {
      throw ShardingError("The axis '" + entry.axis + "' has two placements, " +
                          to_string(placements[axis]) + " and " + to_string(entry.placement) +
                          "; keep one.");
    }
    given[axis] = true;
    placements[axis] = entry.placement;
  }
  return placements;
}

std::vector<Placement> from_notation(const std::string& notation, const MeshShape& mesh) {
  std::vector<NamedPlacement> parsed = detail::parse_placements(notation);
  if (!parsed.empty() && !parsed.front().axis.empty()) return by_name(parsed, mesh);
  std::vector<Placement> placements;
  placements.reserve(parsed.size());
  for (NamedPlacement& entry : parsed) placements.push_back(std::move(entry.placement));
  return placements;
}

[[noreturn]] void refuse(const std::vector<Placement>& placements, const std::string& problem) {
  constexpr std::size_t longest = 200;
  std::string text = to_string(placements);
  if (text.size() > longest) text = text.substr(0, longest) + "...";
  throw ShardingError("The placements " + text + " " + problem + ".");
}

void check_count(const std::vector<Placement>& placements, const MeshShape& mesh) {
  const auto axes = static_cast<std::size_t>(mesh.axes());
  if (placements.size() == axes) return;
  std::string problem = "do not fit the mesh " + to_string(mesh) + ", which has " +
                        std::to_string(axes) + (axes == 1 ? " axis" : " axes") +
                        ". Give one placement for each axis";
  if (placements.size() < axes) {
    std::vector<Placement> padded = placements;
    padded.resize(axes);
    problem += ", as in " + to_string(padded);
  }
  refuse(placements, problem);
}

void check_cut(const std::vector<Placement>& placements, int axis, int size, int dims) {
  const Placement& cut = placements[axis];
  if (cut.dim() < -dims || cut.dim() >= dims) {
    refuse(placements, "cut dim " + std::to_string(cut.dim()) + ", but the tensor has " +
                           (dims == 0 ? "no dims; a scalar is R or P"
                                      : "only dims 0 to " + std::to_string(dims - 1)));
  }
  if (cut.block() < 1) refuse(placements, "need a block of at least 1");
  if (cut.factor() < 1) refuse(placements, "need a factor of at least 1");
  if (cut.first() < 0 || cut.first() >= size) {
    refuse(placements, "start at coordinate " + std::to_string(cut.first()) + " of axis " +
                           std::to_string(axis) + "; 'first' must be from 0 to " +
                           std::to_string(size - 1));
  }
}

void check_operations(const std::vector<Placement>& placements) {
  const auto family = [](ReduceOp op) { return op == ReduceOp::avg ? ReduceOp::sum : op; };
  const Placement* first = nullptr;
  for (const Placement& placement : placements) {
    if (!placement.is_partial()) continue;
    if (first == nullptr) first = &placement;
    if (family(first->op()) != family(placement.op())) {
      refuse(placements, "mix " + to_string(*first) + " and " + to_string(placement) +
                             ", which do not commute; reduce one of them first");
    }
  }
}

}  // namespace

PlacementSpec::PlacementSpec(const Sharding& sharding)
    : sharding_(std::make_shared<const Sharding>(sharding)) {}

std::vector<Placement> PlacementSpec::resolve(const MeshShape& mesh, int dims) const {
  if (sharding_) {
    if (!detail::same_sizes(mesh, sharding_->mesh_shape()) || dims != sharding_->dims()) {
      throw ShardingError("The sharding " + to_string(*sharding_) + " does not fit a tensor of " +
                          std::to_string(dims) + " dims on mesh " + to_string(mesh) +
                          ". Give placements instead of a whole sharding.");
    }
    return sharding_->placements();
  }
  std::vector<Placement> placements = listed_;
  if (form_ == Form::named) placements = by_name(named_, mesh);
  if (form_ == Form::notation) placements = from_notation(notation_, mesh);

  if (placements.size() == 1 && placements[0].is_replicate()) placements.resize(mesh.axes());
  check_count(placements, mesh);
  check_operations(placements);
  for (int axis = 0; axis < mesh.axes(); ++axis) {
    Placement& placement = placements[axis];
    if (!placement.is_cut()) continue;
    check_cut(placements, axis, mesh.size(axis), dims);
    if (placement.dim() < 0) placement = placement.with_dim(placement.dim() + dims);
  }
  return placements;
}

}  // namespace ostraka
