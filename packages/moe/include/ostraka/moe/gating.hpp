/// @file
/// Calls are local unless they say otherwise. Options or tensors that do not fit are a
/// `ShardingError`, and asking for an outcome before `forward` is an `Error`.
#pragma once

#include <optional>
#include <ostraka/kernels/detail/execution.hpp>
#include <ostraka/moe/routing.hpp>
#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka {
namespace detail::moe {

class GatingState;

}  // namespace detail::moe

/// The same on all ranks.
struct GatingOptions {
  int k = 1;  ///< The choices of a token.
  /// An expert seats `max(min_capacity, ceil(tokens / experts * capacity_factor * k))` choices and
  /// drops the rest. Unset, nothing is dropped.
  std::optional<double> capacity_factor{};
  std::int64_t min_capacity = 0;  ///< The fewest seats that `capacity_factor` gives an expert.
  /// Applies that rule to each rank's tokens, not to the whole batch. Who is dropped then depends
  /// on the sharding.
  bool capacity_per_rank = false;
};

/// A routing as one-hot tensors of (tokens, experts, capacity), with the logits' element type.
struct DenseRouting {
  AnyShardedView dispatch_mask;    ///< 1 where a token has that seat of that expert.
  AnyShardedView combine_weights;  ///< The choice's weight in the same places.
};

/// Chooses experts for tokens by DeepSpeed's top-1, top-2 and top-k rules, applied to the whole
/// batch, so that the outcome does not depend on the mesh. It holds the outcome for one batch, in
/// buffers that the next one reuses. Copies share one state.
class Gating {
 public:
  explicit Gating(const GatingOptions& options = {});
  // Moves copy too, so that no object is left without a state.
  Gating(const Gating&) = default;
  Gating& operator=(const Gating&) = default;

  /// Gates `logits`: (tokens, experts), `float` or `double`. Collective over their mesh; the host
  /// waits for `exec` and for the mesh. A NaN on one rank is an `Error` on all of them.
  template <detail::ExecutionSpace Exec>
  void forward(const Exec& exec, const AnyShardedView& logits) const {
    run_forward(exec, logits);
  }
  void forward(const AnyShardedView& logits) const { run_forward({}, logits); }

  /// Sets `d_logits` from the gradients of `weights()` and of `balance_loss()`. Collective, but
  /// sends nothing if both Views are sharded as `weights()` is.
  template <detail::ExecutionSpace Exec>
  void backward(const Exec& exec, const AnyShardedView& d_weights, const AnyShardedView& d_logits,
                double d_balance_loss = 0) const {
    run_backward(exec, d_weights, d_logits, d_balance_loss);
  }
  void backward(const AnyShardedView& d_weights, const AnyShardedView& d_logits,
                double d_balance_loss = 0) const {
    run_backward({}, d_weights, d_logits, d_balance_loss);
  }

  /// (tokens, k) of `int32_t`, best first, with -1 for a dropped choice.
  AnyShardedView experts() const;
  /// (tokens, k), with 0 for a dropped choice.
  AnyShardedView weights() const;
  /// This rank's part of both, for a `Dispatcher`.
  Routing routing() const;
  /// The same routing for `einsum`, in new tensors. Collective.
  DenseRouting dense() const;

  /// `experts * sum(mean gate * share of tokens)` over the experts, before dropping. It and the
  /// counts below are of the whole batch, and the same on all ranks of the mesh; zero or empty
  /// outside it.
  double balance_loss() const;
  /// How often each expert was chosen, before dropping.
  std::span<const std::int64_t> expert_counts() const;
  /// The choices that were dropped.
  std::int64_t dropped() const;
  /// An expert's seats, or the largest count if there is no limit. Ranks outside the mesh have it
  /// too, if it follows from the batch's shape alone.
  std::int64_t capacity() const;

 private:
  void run_forward(const detail::Execution& exec, const AnyShardedView& logits) const;
  void run_backward(const detail::Execution& exec, const AnyShardedView& d_weights,
                    const AnyShardedView& d_logits, double d_balance_loss) const;

  std::shared_ptr<detail::moe::GatingState> state_;
};

}  // namespace ostraka
