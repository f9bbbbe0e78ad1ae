#include "propagation.hpp"

#include <algorithm>

#include "ops/plan_score.hpp"
#include "sharding/balance.hpp"

namespace ostraka::detail {
namespace {

/// What one mesh axis does in an operation.
struct AxisUse {
  bool is_free() const { return placement.is_replicate(); }

  Placement placement;
  int label = -1;                   ///< That a cut divides.
  std::vector<bool> holds_terms{};  ///< For a `P`, which inputs are `P` too.
};

using AxisUses = std::vector<AxisUse>;

class Propagation {
 public:
  Propagation(const Operation& operation, const DimRule& rule, const Signature& signature)
      : operation_(operation),
        rule_(rule),
        signature_(signature),
        mesh_(signature.inputs[0].mesh_shape()),
        inputs_(static_cast<int>(signature.inputs.size())),
        whole_(rule.coupled) {
    for (const DimRule::Regrouping& group : rule.regroupings) {
      for (const int label : group.from) whole_ |= std::uint64_t{1} << label;
      for (const int label : group.to) whole_ |= std::uint64_t{1} << label;
    }
    std::uint64_t carried = 0;
    for (const auto& dims : rule.inputs) {
      for (const DimRule::Dim& dim : dims) carried |= std::uint64_t{1} << dim.label;
    }
    for (const int label : rule.result) {
      result_dims_.push_back({label, false});
      // A kernel writes a new dim of 1, as `keepdim` makes, on every rank.
      if (rule.extents[label] == 1) whole_ |= ~carried & std::uint64_t{1} << label;
    }
  }

  /// Lets each tensor in turn keep its cuts, and the others add theirs on the axes that are left.
  Shardings cheapest() const {
    Shardings best;
    std::optional<PlanScore> least;
    const auto consider = [&](AxisUses uses, bool avoids_lopsided = false) {
      for (int input = 0; input < inputs_; ++input) {
        if (!avoids_lopsided || !is_lopsided(input)) adopt_input(uses, input);
      }
      if (avoids_lopsided) even_out_largest(uses);
      for (int axis = 0; axis < mesh_.axes(); ++axis) keep_terms(uses, axis);
      Shardings candidate = shardings_of(uses);
      const PlanScore score = score_of(candidate);
      if (least && !(score < *least)) return;
      least = score;
      best = std::move(candidate);
    };
    const auto can_improve = [&] { return !least || !least->is_unbeatable(); };
    for (int lead = 0; lead < inputs_ && can_improve(); ++lead) {
      AxisUses uses(mesh_.axes());
      adopt_input(uses, lead);
      consider(uses);
    }
    if (signature_.output && can_improve()) {
      AxisUses uses(mesh_.axes());
      adopt(uses, *signature_.output, result_dims_);
      consider(uses);
    }
    if (least->idles()) consider(AxisUses(mesh_.axes()), true);
    return best;
  }

 private:
  bool in_result(int label) const { return std::ranges::count(rule_.result, label) > 0; }

  void adopt_input(AxisUses& uses, int input) const {
    adopt(uses, signature_.inputs[input], rule_.inputs[input]);
  }

  bool is_lopsided(int input) const {
    return imbalance(signature_.inputs[input], signature_.policy.settled_axes) >
           tolerated_imbalance;
  }

  /// Small operands follow large ones. If the largest is lopsided, its axes cut the result evenly.
  void even_out_largest(AxisUses& uses) const {
    const auto largest = std::ranges::max_element(signature_.inputs, {}, &Sharding::elements);
    if (!is_lopsided(static_cast<int>(largest - signature_.inputs.begin()))) return;
    Axes axes = 0;
    for (int axis = 0; axis < mesh_.axes(); ++axis) {
      if (largest->placements()[axis].is_cut() && uses[axis].is_free()) axes |= only(axis);
    }
    const Sharding result(mesh_, rule_.result_shape(), placements_of(uses, -1));
    adopt(uses, spread_over(result, axes), result_dims_);
  }

  /// A dim's cuts count positions in what the earlier ones left, so they are taken in order, and
  /// only after those that the label has.
  void adopt(AxisUses& uses, const Sharding& sharding, std::span<const DimRule::Dim> dims) const {
    for (int dim = 0; dim < std::ssize(dims); ++dim) {
      const int label = dims[dim].label;
      if (dims[dim].broadcast || (whole_ >> label & 1U) != 0) continue;
      for (int axis = 0; axis < mesh_.axes(); ++axis) {
        const Placement& placement = sharding.placements()[axis];
        const bool cuts = placement.is_cut() && placement.dim() == dim;
        if (uses[axis].label == label) {
          if (!cuts || uses[axis].placement != placement.with_dim(0)) break;
        } else if (cuts) {
          const auto later = std::span(uses).subspan(axis);
          if (!uses[axis].is_free() || std::ranges::count(later, label, &AxisUse::label) > 0) break;
          uses[axis] = {placement.with_dim(0), label};
        }
      }
    }
  }

  /// Whether the result's other `P`s commute with one of `op`.
  bool commutes(const AxisUses& uses, ReduceOp op) const {
    const auto family = [](ReduceOp of) { return of == ReduceOp::avg ? ReduceOp::sum : of; };
    return std::ranges::all_of(uses, [&](const AxisUse& use) {
      if (use.placement.is_partial()) return family(use.placement.op()) == family(op);
      return use.is_free() || in_result(use.label) || family(rule_.reduction) == family(op);
    });
  }

  void keep_terms(AxisUses& uses, int axis) const {
    if (!uses[axis].is_free() || operation_.linearity() == Linearity::none) return;
    int keeper = -1;
    for (int input = 0; input < inputs_; ++input) {
      const Sharding& sharding = signature_.inputs[input];
      const Placement& placement = sharding.placements()[axis];
      if (placement.is_partial() && commutes(uses, placement.op()) &&
          operation_.passes_terms(input, placement.op(), signature_.types) &&
          (keeper < 0 || sharding.elements() > signature_.inputs[keeper].elements())) {
        keeper = input;
      }
    }
    if (keeper < 0) return;
    AxisUse& use = uses[axis];
    use.placement = signature_.inputs[keeper].placements()[axis];
    for (int input = 0; input < inputs_; ++input) {
      use.holds_terms.push_back(
          input == keeper ||
          (operation_.linearity() == Linearity::in_all_at_once &&
           operation_.passes_terms(input, use.placement.op(), signature_.types)));
    }
  }

  /// Of an input, or for -1 of the result.
  std::vector<Placement> placements_of(const AxisUses& uses, int input) const {
    const std::vector<DimRule::Dim>& dims = input < 0 ? result_dims_ : rule_.inputs[input];
    std::vector<Placement> placements;
    for (const AxisUse& use : uses) {
      const auto dim = std::ranges::find_if(
          dims, [&](const DimRule::Dim& one) { return one.label == use.label && !one.broadcast; });
      Placement& placement = placements.emplace_back();
      if (dim != dims.end()) {
        placement = use.placement.with_dim(dim - dims.begin());
      } else if (use.placement.is_partial()) {
        if (input < 0 || use.holds_terms[input]) placement = use.placement;
      } else if (input < 0 && !use.is_free()) {
        placement = Partial(rule_.reduction);
      }
    }
    return placements;
  }

  Shardings shardings_of(const AxisUses& uses) const {
    Shardings all{{}, {mesh_, rule_.result_shape(), placements_of(uses, -1)}};
    for (int input = 0; input < inputs_; ++input) {
      const Sharding& given = signature_.inputs[input];
      const std::vector<Placement> placements = placements_of(uses, input);
      all.inputs.push_back(placements == given.placements()
                               ? given
                               : Sharding(mesh_, given.global_shape(), placements));
    }
    return all;
  }

  PlanScore score_of(const Shardings& candidate) const {
    const Rates rates(signature_);
    const ElementType result_type = operation_.result_type(signature_.types);
    PlanScore score(rates, signature_.policy);
    const auto add_move = [&](const Sharding& from, const Sharding& to, ElementType type) {
      // A copy within a rank counts for a little, to break ties.
      if (score.add_move(from, to, type.bytes).change >= Change::copied)
        score.add_bytes(1e-3 * type.bytes);
    };
    for (int input = 0; input < inputs_; ++input) {
      add_move(signature_.inputs[input], candidate.inputs[input], signature_.types[input]);
    }
    if (!operation_.may_alias()) {
      score.add_idle_time(effort_of_pass(candidate, signature_.types, result_type, rates,
                                         signature_.policy.settled_axes));
    }
    if (!signature_.output || candidate.result == *signature_.output) return score;
    score.add_bytes(1e-4);  // It is better to compute only the part that is wanted.
    add_move(candidate.result, *signature_.output, result_type);
    return score;
  }

  const Operation& operation_;
  const DimRule& rule_;
  const Signature& signature_;
  const MeshShape& mesh_;
  int inputs_;
  std::uint64_t whole_;  ///< The labels that stay uncut.
  std::vector<DimRule::Dim> result_dims_;
};

}  // namespace

Shardings propagate(const Operation& operation, const DimRule& rule, const Signature& signature) {
  return Propagation(operation, rule, signature).cheapest();
}

}  // namespace ostraka::detail
