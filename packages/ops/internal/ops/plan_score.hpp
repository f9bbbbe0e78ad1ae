// How the planners of einsum, of other operations and of graphs compare ways to compute.
#pragma once

#include <ostraka/kernels/space.hpp>

#include "ops/operation.hpp"
#include "ops/sharding_change.hpp"

namespace ostraka::detail {

/// Pieces that are merely uneven never buy a plan with more traffic.
inline constexpr double tolerated_imbalance = 1.5;

/// The cost model, for tensors in one memory space.
struct Rates {
  Rates(const CostModel& cost_model = {}, Space space = Space::host)
      : model(cost_model), flops(space == Space::device ? model.device_flops : model.host_flops) {}
  explicit Rates(const Signature& signature)
      : Rates(signature.settings != nullptr ? signature.settings->cost_model : CostModel(),
              signature.space) {}

  /// What even the smallest move takes.
  double least_move_seconds() const {
    return 2 * (model.latency_between_nodes + 2 * model.message_overhead);
  }
  double pass_seconds(double bytes) const { return 2 * bytes / flops; }

  CostModel model;
  double flops;
};

/// The work of a pass over an operation's tensors. Dims that an `ignored` axis cuts count as even.
Effort effort_of_pass(const Shardings& shardings, std::span<const ElementType> types,
                      ElementType result_type, const Rates& rates, Axes ignored = 0);

/// A plan's time on its slowest rank. One that sends nothing wins all the same, unless it leaves
/// ranks idle for longer than a move takes and the policy allows moves.
class PlanScore {
 public:
  PlanScore(const Rates& rates, MovePolicy policy) : rates_(rates), policy_(policy) {}

  ChangeEstimate add_move(const Sharding& from, const Sharding& to, std::int64_t element_bytes);
  /// For a move that a later call will have to make, or to break a tie.
  void add_bytes(double bytes) { seconds_ += bytes / rates_.model.bandwidth_between_nodes; }
  /// For work that is the same in all plans if it is shared evenly.
  void add_idle_time(const Effort& work);
  void add_work(const Effort& work);

  /// Without the time that any move takes.
  double seconds() const { return seconds_; }
  bool sends() const { return sent_along_ != 0; }
  bool idles() const { return idles_; }
  bool is_ordinary() const { return !sends() && (policy_.only_if_needed || !idles_); }
  bool is_unbeatable() const { return is_ordinary() && seconds_ == 0; }
  bool operator<(const PlanScore& other) const { return key() < other.key(); }

  /// Of axes along which every tensor is `R`. An ordinary plan has as few as it can.
  int needless_cuts = 0;

 private:
  std::tuple<bool, bool, int, double> key() const;

  Rates rates_;
  MovePolicy policy_;
  Axes sent_along_ = 0;
  bool idles_ = false;
  double seconds_ = 0;
};

/// Whether a rank's term of a `P` result is so far above its share of all tensors that it should be
/// reduced into a cut as it is made.
bool is_oversized(const Sharding& result, std::span<const Sharding> operands,
                  std::int64_t element_bytes, std::int64_t workspace_bytes);

/// What `explain` starts with.
struct Summary {
  /// Notes the step if its work is lopsided.
  void add_step(const std::string& name, const Effort& work);
  std::string text() const;

  // Of the busiest rank.
  double seconds = 0;
  double received_bytes = 0;
  double peak_bytes = 0;
  std::vector<std::pair<std::string, Effort>> lopsided;
};

}  // namespace ostraka::detail
