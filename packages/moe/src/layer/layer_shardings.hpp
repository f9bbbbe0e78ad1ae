// Where a layer wants its tensors.
#pragma once

#include <array>
#include <ostraka/moe/expert_layer.hpp>
#include <vector>

namespace ostraka::detail::moe {

/// One member of `ExpertParameters`.
struct ParameterKind {
  using Member = AnyShardedView ExpertParameters::*;

  bool is_gate() const { return member == &ExpertParameters::gate; }
  bool is_bias() const { return !is_gate() && labels.size() == 2; }

  const char* name;
  const char* gradient_name;
  Member member;
  const char* dims;
  std::string_view labels;  ///< e for the experts, m for the width and h for the hidden width.
};

inline constexpr std::array<ParameterKind, 5> parameter_kinds{{
    {"gate", "gradients.gate", &ExpertParameters::gate, "(width, experts)", "me"},
    {"w1", "gradients.w1", &ExpertParameters::w1, "(experts, width, hidden)", "emh"},
    {"b1", "gradients.b1", &ExpertParameters::b1, "(experts, hidden)", "eh"},
    {"w2", "gradients.w2", &ExpertParameters::w2, "(experts, hidden, width)", "ehm"},
    {"b2", "gradients.b2", &ExpertParameters::b2, "(experts, width)", "em"},
}};

struct LayerSizes {
  std::vector<std::int64_t> shape_of(const ParameterKind& kind) const;

  std::int64_t experts = 0;
  std::int64_t width = 0;
  std::int64_t hidden = 0;
};

/// How the experts lie on a mesh.
struct ExpertCuts {
  ExpertCuts() = default;
  /// Keeps the cuts of `w1`, if it is given, where they suit their axes.
  ExpertCuts(const MeshShape& grid, const ExpertLayerOptions& options, const LayerSizes& of_layer,
             const Sharding* w1);

  Sharding sharding_of(const ParameterKind& kind) const;
  /// Each expert's coordinate on the expert axis.
  std::vector<int> expert_ranks() const;

  MeshShape mesh;
  LayerSizes sizes;
  int expert_axis = -1;  ///< -1 if the mesh lacks it, as is the next.
  int tensor_axis = -1;
  Placement by_expert = Shard(0);
  Placement by_hidden = Shard(0);
};

/// The ranks of the tensor axis hold the same tokens, and each computes a term of their results.
struct LayerShardings : ExpertCuts {
  LayerShardings() = default;
  LayerShardings(const ExpertCuts& cuts, const Sharding& x);

  /// Of a tensor with so many columns for each token.
  Sharding by_token(std::int64_t columns) const;
  /// The same, with `P` along the tensor axis.
  Sharding terms_by_token(std::int64_t columns) const;
  /// The logits as ranks compute them: those that hold the same tokens share out the experts.
  Sharding shares_of_logits() const;
  /// A parameter's gradient as ranks compute it, before any reduction.
  Sharding terms_of(const ParameterKind& kind) const;

  std::int64_t tokens = 0;
  std::vector<Placement> token_cuts;
};

}  // namespace ostraka::detail::moe
