/// @file
/// `forward` and `backward` are collective; the other calls are local. Options or tensors that do
/// not fit are a `ShardingError`, and `backward` before `forward` is an `Error`.
#pragma once

#include <ostraka/moe/gating.hpp>
#include <string>

namespace ostraka {
namespace detail::moe {

class LayerState;

}  // namespace detail::moe

/// The function between an expert's two products. `gelu` is the exact form.
enum class Activation { relu, gelu };

/// The same on all ranks. The mesh may lack either axis. All of its other axes may cut the tokens.
struct ExpertLayerOptions {
  GatingOptions gating{};                    ///< How tokens choose their experts.
  Activation activation = Activation::relu;  ///< Of every expert.
  std::string expert_axis = "ep";            ///< Cuts the experts, and the tokens.
  std::string tensor_axis = "tp";            ///< Cuts each expert's hidden width.
};

/// A layer's parameters, or their gradients. Expert `e` is `f(x w1[e] + b1[e]) w2[e] + b2[e]`.
/// A bias that is left unallocated is zero, and such a gradient is not computed.
struct ExpertParameters {
  AnyShardedView gate{};  ///< (width, experts)
  AnyShardedView w1{};    ///< (experts, width, hidden)
  AnyShardedView b1{};    ///< (experts, hidden)
  AnyShardedView w2{};    ///< (experts, hidden, width)
  AnyShardedView b2{};    ///< (experts, width)
};

/// A routing of the user's own, for the whole batch. Both tensors are (tokens, k).
struct ExpertChoices {
  AnyShardedView experts;  ///< Integers; -1 drops the choice.
  AnyShardedView weights;  ///< What each choice's result is multiplied by.
};

/// Gates, dispatches, runs the experts' feed-forward networks and combines, and all of that
/// backward. It keeps what the backward pass of one batch needs, in buffers that the next one
/// reuses, and holds that batch's Views: use one for each microbatch in flight. Copies share one
/// state.
///
/// The tensors of a call have one mesh, one memory space and one type, `float` or `double`. Calls
/// are collective over that mesh, and ranks outside it return at once. `x`, `y` and their gradients
/// are (tokens, width). Tensors that are not sharded as the layer computes them are moved.
class ExpertLayer {
 public:
  explicit ExpertLayer(const ExpertLayerOptions& options = {});
  // Moves copy too, so that no object is left without a state.
  ExpertLayer(const ExpertLayer&) = default;
  ExpertLayer& operator=(const ExpertLayer&) = default;

  /// Zeros, with the shardings and the memory order that suit the layer. Local.
  ExpertParameters make_parameters(const Mesh& mesh, std::int64_t experts, std::int64_t width,
                                   std::int64_t hidden, ElementType type = element_type_of<float>,
                                   Space space = Space::device) const;

  /// Sets `y`. `x` may be written afterwards; the parameters are read again by the backward pass.
  template <detail::ExecutionSpace Exec>
  void forward(const Exec& exec, const ExpertParameters& parameters, const AnyShardedView& x,
               const AnyShardedView& y) const {
    run_forward(exec, parameters, nullptr, x, y);
  }
  void forward(const ExpertParameters& parameters, const AnyShardedView& x,
               const AnyShardedView& y) const {
    run_forward({}, parameters, nullptr, x, y);
  }

  /// The same with `choices` in place of the gate.
  template <detail::ExecutionSpace Exec>
  void forward(const Exec& exec, const ExpertParameters& parameters, const ExpertChoices& choices,
               const AnyShardedView& x, const AnyShardedView& y) const {
    run_forward(exec, parameters, &choices, x, y);
  }
  void forward(const ExpertParameters& parameters, const ExpertChoices& choices,
               const AnyShardedView& x, const AnyShardedView& y) const {
    run_forward({}, parameters, &choices, x, y);
  }

  /// Sets `gradients` and `d_x`, unless unallocated, from the gradients of `y` and of the balance
  /// loss. They are reduced over the mesh, except along axes where they are `P`. Throws `Error` if
  /// a sample of the weights shows that they have been written since `forward`.
  template <detail::ExecutionSpace Exec>
  void backward(const Exec& exec, const AnyShardedView& d_y, const ExpertParameters& gradients,
                const AnyShardedView& d_x, double d_balance_loss = 0) const {
    run_backward(exec, d_y, gradients, d_x, nullptr, d_balance_loss);
  }
  void backward(const AnyShardedView& d_y, const ExpertParameters& gradients,
                const AnyShardedView& d_x, double d_balance_loss = 0) const {
    run_backward({}, d_y, gradients, d_x, nullptr, d_balance_loss);
  }

  /// After the user's own choices: sets the gradient of their weights, and leaves the gate's alone.
  template <detail::ExecutionSpace Exec>
  void backward(const Exec& exec, const AnyShardedView& d_y, const ExpertParameters& gradients,
                const AnyShardedView& d_x, const AnyShardedView& d_weights) const {
    run_backward(exec, d_y, gradients, d_x, &d_weights, 0);
  }
  void backward(const AnyShardedView& d_y, const ExpertParameters& gradients,
                const AnyShardedView& d_x, const AnyShardedView& d_weights) const {
    run_backward({}, d_y, gradients, d_x, &d_weights, 0);
  }

  /// The balance loss, the counts and the routing of the last batch that it gated.
  const Gating& gating() const;

 private:
  void run_forward(const detail::Execution& exec, const ExpertParameters& parameters,
                   const ExpertChoices* choices, const AnyShardedView& x,
                   const AnyShardedView& y) const;
  void run_backward(const detail::Execution& exec, const AnyShardedView& d_y,
                    const ExpertParameters& gradients, const AnyShardedView& d_x,
                    const AnyShardedView* d_weights, double d_balance_loss) const;

  std::shared_ptr<detail::moe::LayerState> state_;
};

}  // namespace ostraka
