#include "layer_shardings.hpp"

#include "arguments.hpp"

namespace ostraka::detail::moe {
namespace {

int axis_if_any(const MeshShape& mesh, const std::string& name) {
  return !name.empty() && mesh.has_axis(name) ? mesh.axis(name) : -1;
}

/// The axis's cut of that dim if it would mean the same as the dim's only cut, or else `S`.
Placement lone_cut(const Sharding* given, int axis, int dim) {
  if (given == nullptr || axis < 0) return Shard(0);
  const Placement& placement = given->placements()[axis];
  const bool nested = std::ssize(placement.sizes()) > given->mesh_shape().size(axis);
  return placement.is_cut() && placement.dim() == dim && !nested ? placement.with_dim(0) : Shard(0);
}

}  // namespace

std::vector<std::int64_t> LayerSizes::shape_of(const ParameterKind& kind) const {
  std::vector<std::int64_t> shape;
  for (const char label : kind.labels) {
    shape.push_back(label == 'e' ? experts : label == 'm' ? width : hidden);
  }
  return shape;
}

ExpertCuts::ExpertCuts(const MeshShape& grid, const ExpertLayerOptions& options,
                       const LayerSizes& of_layer, const Sharding* w1)
    : mesh(grid),
      sizes(of_layer),
      expert_axis(axis_if_any(grid, options.expert_axis)),
      tensor_axis(axis_if_any(grid, options.tensor_axis)),
      by_expert(lone_cut(w1, expert_axis, 0)),
      by_hidden(lone_cut(w1, tensor_axis, 2)) {}

Sharding ExpertCuts::sharding_of(const ParameterKind& kind) const {
  std::vector<Placement> placements(mesh.axes());
  const std::size_t hidden_dim = kind.labels.find('h');
  if (expert_axis >= 0 && !kind.is_gate()) placements[expert_axis] = by_expert;
  if (tensor_axis >= 0 && hidden_dim != std::string_view::npos) {
    placements[tensor_axis] = by_hidden.with_dim(hidden_dim);
  }
  return {mesh, sizes.shape_of(kind), placements};
}

std::vector<int> ExpertCuts::expert_ranks() const {
  std::vector<int> ranks(sizes.experts);
  if (expert_axis < 0) return ranks;
  const Sharding line(MeshShape{mesh.size(expert_axis)}, {sizes.experts}, {by_expert});
  for (std::int64_t expert = 0; expert < sizes.experts; ++expert) {
    ranks[expert] = line.owners({expert}).front();
  }
  return ranks;
}

LayerShardings::LayerShardings(const ExpertCuts& cuts, const Sharding& x)
    : ExpertCuts(cuts),
      tokens(x.global_shape()[0]),
      token_cuts(token_placements(x, tensor_axis, expert_axis)) {}

Sharding LayerShardings::by_token(std::int64_t columns) const {
  return {mesh, {tokens, columns}, token_cuts};
}

Sharding LayerShardings::terms_by_token(std::int64_t columns) const {
  std::vector<Placement> placements = token_cuts;
  if (tensor_axis >= 0) placements[tensor_axis] = Partial();
  return {mesh, {tokens, columns}, placements};
}

Sharding LayerShardings::shares_of_logits() const {
  std::vector<Placement> placements = token_cuts;
  for (Placement& placement : placements) {
    if (placement.is_replicate()) placement = Shard(1);
  }
  return {mesh, {tokens, sizes.experts}, placements};
}

Sharding LayerShardings::terms_of(const ParameterKind& kind) const {
  std::vector<Placement> placements = sharding_of(kind).placements();
  for (int axis = 0; axis < mesh.axes(); ++axis) {
    const bool sums = token_cuts[axis].is_cut() || (axis == tensor_axis && kind.is_gate());
    if (sums && placements[axis].is_replicate()) placements[axis] = Partial();
  }
  return {mesh, sizes.shape_of(kind), placements};
}

}  // namespace ostraka::detail::moe
