// What a layer asks of its calls.
#include "arguments.hpp"
#include "gating/gating_state.hpp"
#include "layer_state.hpp"

namespace ostraka::detail::moe {
namespace {

/// The allocated tensors of a call, the first of which sets the mesh and the memory space.
class Arguments {
 public:
  Argument add(const char* name, const AnyShardedView& view) {
    all_.push_back({name, view});
    return all_.back().require_beside(all_.front().tensor());
  }

  Argument add_input(const char* name, const AnyShardedView& view) {
    return add(name, view).require_like(all_.front().tensor());
  }

  /// Only handles are compared, since pieces may overlap on some ranks and be empty on others.
  Argument add_output(const char* name, const AnyShardedView& view) {
    const Argument output{name, view};
    for (const Argument& other : all_) {
      if (&other.tensor() == &output.tensor()) output.refuse(std::string("not be ") + other.name);
    }
    return add_input(name, view).require_writable();
  }

  std::string describe() const {
    std::string text;
    for (const Argument& argument : all_) text += argument.describe();
    return text;
  }

 private:
  std::vector<Argument> all_;
};

}  // namespace

void LayerState::check(const ForwardCall& call) const {
  Arguments arguments;
  const auto check_all = [&] {
    constexpr const char* by_token = "(tokens, width)";
    arguments.add("x", call.x).require_shape(by_token, {-1, -1}).require_float_or_double();
    const AnyShardedView& w1 = call.parameters.w1;
    const Argument first{"w1", w1};
    first.require_shape("(experts, width, hidden)", {-1, call.x.extent(1), -1});
    if (w1.extent(0) < 1 || w1.extent(0) > INT32_MAX || w1.extent(1) < 1) {
      first.refuse("have from 1 to 2^31 - 1 experts, and a width of at least 1");
    }
    const LayerSizes sizes{w1.extent(0), w1.extent(1), w1.extent(2)};
    for (const ParameterKind& kind : parameter_kinds) {
      const AnyShardedView& given = call.parameters.*kind.member;
      if (kind.is_gate() ? call.choices != nullptr : kind.is_bias() && !given.is_allocated()) {
        continue;
      }
      arguments.add_input(kind.name, given).require_shape(kind.dims, sizes.shape_of(kind));
    }
    if (const ExpertChoices* choices = call.choices) {
      const Argument experts = arguments.add("choices.experts", choices->experts);
      experts.require_shape("(tokens, k)", {call.x.extent(0), -1});
      if (choices->experts.extent(1) < 1 || choices->experts.extent(1) > INT32_MAX) {
        experts.refuse("have from 1 to 2^31 - 1 choices for each token");
      }
      arguments.add_input("choices.weights", choices->weights)
          .require_shape("(tokens, k)", choices->experts.sharding().global_shape());
    } else if (options.gating.k > sizes.experts) {
      first.refuse("have at least k = " + std::to_string(options.gating.k) + " experts");
    }
    arguments.add_output("y", call.y).require_shape(by_token, call.x.sharding().global_shape());
  };
  check_collective(call.x.mesh(), "expert layer", check_all, [&] {
    return arguments.describe() + describe(options.gating) + ", axes '" + options.expert_axis +
           "' and '" + options.tensor_axis + "', " +
           (options.activation == Activation::relu ? "relu" : "gelu");
  });
}

void LayerState::check_outside(const Execution& exec, const ForwardCall& call) {
  bool knows_all = is_known(call.x) && is_known(call.y);
  for (const ParameterKind& kind : parameter_kinds) {
    const AnyShardedView& given = call.parameters.*kind.member;
    const bool is_optional = kind.is_bias() || (kind.is_gate() && call.choices != nullptr);
    knows_all = knows_all && (is_known(given) || (is_optional && !given.is_allocated()));
  }
  if (const ExpertChoices* choices = call.choices) {
    knows_all = knows_all && is_known(choices->experts) && is_known(choices->weights);
  }
  if (!knows_all) {
    has_batch_outside_ = false;
    return;
  }
  check(call);
  LayerShardings wanted = guarded_shardings(call);
  if (has_batch_) return;  // A batch on a mesh that does hold this rank stays.
  shardings_ = std::move(wanted);
  hold_inputs(exec, call);
  has_batch_outside_ = true;
}

void LayerState::require_same_weights(const Execution& exec) {
  const char* const changed = sample_.find_changed(exec, parameters_);
  if (changed == nullptr) return;
  throw Error(std::string("expert layer's backward: ") + changed +
              " has been written since forward; update the parameters after the last backward");
}

void LayerState::check_outside(const BackwardCall& call) const {
  const auto is_here = [](const AnyShardedView& view) {
    return view.is_allocated() && view.mesh().contains_me();
  };
  bool writes_here = false;
  bool knows_all = has_batch_outside_ && x_.mesh() == call.d_y.mesh();
  const auto add = [&](const AnyShardedView& view) {
    writes_here = writes_here || is_here(view);
    knows_all = knows_all && (is_known(view) || !view.is_allocated());
  };
  add(call.d_y);
  add(call.d_x);
  if (call.d_weights != nullptr) add(*call.d_weights);
  for (const ParameterKind& kind : parameter_kinds) add(call.gradients.*kind.member);
  if (!writes_here) return knows_all ? check(call) : void();
  throw ShardingError(
      "expert layer's backward: d_y is on another mesh than the gradients; "
      "redistribute it to the mesh of x first");
}

void LayerState::check(const BackwardCall& call) const {
  constexpr const char* operation = "expert layer's backward";
  Arguments arguments;
  const auto check_all = [&] {
    if (!has_batch_ && call.d_y.mesh().contains_me()) {
      throw Error(std::string(operation) + ": there is no batch; call forward first");
    }
    if (gated_ != (call.d_weights == nullptr)) {
      throw ShardingError(gated_ ? "the layer gated the batch, so it takes no d_weights"
                                 : "the batch had choices of its own, so pass their d_weights");
    }
    const std::vector<std::int64_t>& shape = x_.sharding().global_shape();
    arguments.add("the forward pass's x", x_);
    for (const ParameterKind& kind : parameter_kinds) {
      const AnyShardedView& held = parameters_.*kind.member;
      if (held.is_allocated()) arguments.add(kind.name, held);
    }
    // It may be d_y, which is read before it is written.
    if (call.d_x.is_allocated()) {
      arguments.add_output("d_x", call.d_x).require_shape("(tokens, width)", shape);
    }
    arguments.add_input("d_y", call.d_y).require_shape("(tokens, width)", shape);
    for (const ParameterKind& kind : parameter_kinds) {
      const AnyShardedView& gradient = call.gradients.*kind.member;
      if (!gradient.is_allocated() || (kind.is_gate() && !gated_)) continue;
      arguments.add_output(kind.gradient_name, gradient)
          .require_shape(kind.dims, shardings_.sizes.shape_of(kind));
    }
    if (!gated_ && call.d_weights->is_allocated()) {
      arguments.add_output("d_weights", *call.d_weights)
          .require_shape("(tokens, k)", {shardings_.tokens, k_});
    }
  };
  check_collective(call.d_y.mesh(), operation, check_all, [&] {
    return arguments.describe() + "d_balance_loss " + std::to_string(call.d_balance_loss);
  });
}

}  // namespace ostraka::detail::moe
