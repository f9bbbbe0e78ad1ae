#include "arguments.hpp"
#include "gating_state.hpp"
#include "kernels.hpp"
#include "kernels/launch/launcher.hpp"
#include "kernels/types/type_switch.hpp"
#include "view/engine/call.hpp"

namespace ostraka::detail::moe {

void GatingState::backward(const Execution& exec, const AnyShardedView& d_weights,
                           const AnyShardedView& d_logits, double d_balance_loss) {
  constexpr const char* operation = "gating's backward";
  const ProfiledRegion region("ostraka::gating_backward");
  const bool is_member = d_logits.mesh().contains_me();
  const bool can_check = has_batch_ && shape_known_ && weights.tensor().mesh() == d_logits.mesh() &&
                         is_known(d_weights) && is_known(d_logits);
  if (!is_member && !can_check) return;
  const Argument source{"d_weights", d_weights}, target{"d_logits", d_logits};
  check_collective(
      d_logits.mesh(), operation,
      [&] {
        require_batch(operation);
        const Tensor& first = tensor_of(weights.tensor());
        source.require_shape("(tokens, k)", of_choices_.global_shape()).require_like(first);
        target.require_shape("(tokens, experts)", of_logits_.global_shape()).require_like(first);
        target.require_writable();
        if (&source.tensor() == &target.tensor()) target.refuse("not be d_weights");
      },
      [&] { return source.describe() + target.describe(); });
  if (!is_member) return;

  const AnyShardedView& from = d_weights_.holding(exec, d_weights, of_choices_);
  const AnyShardedView& to = d_logits_.instead_of(d_logits, of_logits_);
  const auto* slopes = static_cast<const double*>(slopes_.tensor().data());
  with_type_of<kinds::floats>(to.element_type(), [&]<class T>(TypeTag<T>) {
    launcher_for(exec, to.space())
        .for_each(
            "ostraka::d_gate", to.local_extent(0), expert_count() * bytes_for_gate,
            LogitGradient<T>{gates_.tensor(), seated_.tensor(), from, d_balance_loss, slopes, to});
  });
  move_unless_same(exec, to, d_logits);
}

}  // namespace ostraka::detail::moe
