#include "arguments.hpp"
#include "gating_state.hpp"
#include "kernels.hpp"
#include "kernels/launch/launcher.hpp"
#include "kernels/types/type_switch.hpp"

namespace ostraka::detail::moe {

DenseRouting GatingState::dense() {
  constexpr const char* operation = "gating's dense form";
  const Execution exec;
  const AnyShardedView& seated = weights.tensor();
  const Mesh& mesh = seated.mesh();
  check_collective(
      mesh, operation, [] {},
      [&] {
        return Argument{"weights", seated}.describe();
      });
  const auto zeros = [&](const char* label) {
    return AnyShardedView(label, mesh, {seated.extent(0), expert_count(), capacity},
                          of_choices_.placements(), seated.element_type(),
                          {seated.space(), Order::right(3)});
  };
  DenseRouting dense{zeros("dispatch_mask"), zeros("combine_weights")};
  if (!mesh.contains_me())
    return {as_result(dense.dispatch_mask), as_result(dense.combine_weights)};

  const std::vector<std::int64_t> seats = number_seats(choices_, expert_count(), group_);
  // The capacity and the seats ahead of this rank's were counted in the first copy of each token.
  agree(mesh, operation, [&] {
    for (std::int64_t choice = 0; choice < std::ssize(seats); ++choice) {
      if (choices_.experts[choice] < 0 || seats[choice] < capacity) continue;
      throw Error(std::string(operation) + ": ranks that hold the same tokens chose different " +
                  "experts; make their copies of the logits equal, which check_replicas verifies");
    }
  });
  detail::ScratchBuffer buffer(memory_of<PinnedSpace>(), "ostraka::gating");
  auto* const places = buffer.reserve<std::int64_t>(std::ssize(seats));
  for (std::int64_t choice = 0; choice < std::ssize(seats); ++choice) {
    const std::int64_t token = choice / options_.k, expert = choices_.experts[choice];
    places[choice] = expert < 0 ? -1 : (token * expert_count() + expert) * capacity + seats[choice];
  }
  with_type_of<kinds::floats>(seated.element_type(), [&]<class T>(TypeTag<T>) {
    launcher_for(exec, seated.space())
        .for_each("ostraka::dense", std::ssize(seats), bytes_for_gate,
                  MarkSeat<T>{places, static_cast<const T*>(seated.data()),
                              static_cast<T*>(dense.dispatch_mask.data()),
                              static_cast<T*>(dense.combine_weights.data())});
  });
  return dense;
}

}  // namespace ostraka::detail::moe
