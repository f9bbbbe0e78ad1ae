#pragma once

#include <optional>
#include <ostraka/moe/dispatcher.hpp>
#include <ostraka/moe/expert_layer.hpp>

#include "feed_forward.hpp"
#include "layer_shardings.hpp"
#include "scratch.hpp"

namespace ostraka::detail::moe {

struct ForwardCall {
  const ExpertParameters& parameters;
  const ExpertChoices* choices;  ///< Null if the layer gates.
  const AnyShardedView& x;
  const AnyShardedView& y;
};

struct BackwardCall {
  const AnyShardedView& d_y;
  const ExpertParameters& gradients;
  const AnyShardedView& d_x;
  const AnyShardedView* d_weights;  ///< Null if the layer gated.
  double d_balance_loss;
};

/// Calls `call` with the caller's instance, or with nothing if there is none to pass on.
template <class Call>
void with_instance(const Execution& exec, const Call& call) {
  if (exec.device != nullptr) return call(*exec.device);
  if (exec.host != nullptr) return call(*exec.host);
  call();
}

class LayerState {
 public:
  explicit LayerState(const ExpertLayerOptions& given) : options(given), gating(given.gating) {}

  void forward(const Execution& exec, const ForwardCall& call);
  void backward(const Execution& exec, const BackwardCall& call);

  const ExpertLayerOptions options;
  const Gating gating;

 private:
  /// What depends on the mesh, the sizes and the type, but not on the batch.
  struct Machinery {
    Machinery(const Tensor& x, const Mesh& ranks, const DispatchOptions& sizes,
              Activation activation);
    bool fits(const Tensor& x, const Mesh& ranks, const DispatchOptions& sizes) const;

    Space space;
    Mesh group;
    DispatchOptions form;
    Dispatcher dispatcher;
    RoutedBatch batch;
    FeedForward networks;
    Products products;
  };

  // Both throw on every rank, before anything is sent or written.
  void check(const ForwardCall& call) const;
  void check(const BackwardCall& call) const;
  /// Throws if `d_y` is another stage's, which would leave this rank's gradients unwritten.
  static void check_outside(const BackwardCall& call);

  /// Outside the mesh: leaves `gating` with the batch's routing, in empty pieces.
  void pass_by(const Execution& exec, const ForwardCall& call);
  void guard(const ForwardCall& call, const LayerShardings& wanted) const;
  void take_inputs(const Execution& exec, const ForwardCall& call);
  void route_by_gate(const Execution& exec);
  void route_as_chosen(const Execution& exec, const ExpertChoices& choices);
  void gate_backward(const Execution& exec, const AnyShardedView& d_weights, double d_balance_loss,
                     const AnyShardedView& d_gate, const AnyShardedView& d_x);
  /// Whether this rank adds what only one rank of the tensor axis may add.
  bool leads_tensor_axis() const;

  std::optional<Machinery> machinery_;

  // The last batch.
  bool has_batch_ = false;
  bool gated_ = false;
  std::int64_t k_ = 0;
  LayerShardings shardings_;
  AnyShardedView x_;
  ExpertParameters parameters_;

  using ForParameters = std::array<Scratch, parameter_kinds.size()>;
  ForParameters moved_parameters_, gradient_terms_;
  Scratch moved_x_, moved_d_y_, moved_experts_, moved_weights_;
  Scratch token_terms_;       ///< Of y, and later of d_x.
  Scratch logits_{"logits"};  ///< And later their gradient.
  Scratch logit_share_, d_weights_;
};

}  // namespace ostraka::detail::moe
