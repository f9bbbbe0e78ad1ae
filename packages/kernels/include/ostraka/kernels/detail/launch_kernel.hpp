#pragma once

#include <cstdint>
#include <ostraka/kernels/detail/kokkos_compat.hpp>

namespace ostraka::detail {

template <class Exec>
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

/// Without this hint, CUDA and HIP send a functor of 512 bytes or more through one constant buffer,
/// and the host first waits for the last kernel that used it.
template <class Policy>
auto light_weight(const Policy& policy) {
  if constexpr (has_device) {
    return Kokkos::Experimental::require(policy,
                                         Kokkos::Experimental::WorkItemProperty::HintLightWeight);
  } else {
    return policy;
  }
}

/// A kernel's arguments hold 4 KiB, of which Kokkos takes some for the policy.
inline constexpr std::size_t largest_light_functor = 3584;

template <class Policy, class Functor>
[[gnu::noinline]] void launch_now(const char* label, const Policy& policy, const Functor& functor) {
  Kokkos::parallel_for(label, light_weight(policy), functor);
}

/// `launch()` puts one piece of work on the instance. Throws `CommError` if there is no room
/// because a move on the stream has failed.
template <class Launch>
void queue_on(const Kokkos::DefaultExecutionSpace& exec, const Launch& launch) {
  stream_waits.before_launch(stream_of(exec));
  if constexpr (!has_device) {
    if (is_simulated()) return simulated_device->launch(launch);
  }
  launch();
}

/// On an instance of the default execution space. A label of up to 15 letters is not allocated.
template <class Policy, class Functor>
void launch_any_kernel(const char* label, const Policy& policy, const Functor& functor) {
  queue_on(policy.space(), [=] { launch_now(label, policy, functor); });
}

/// The same for a functor that holds nothing of the user's, whose size is Ostraka's to answer for.
template <class Policy, class Functor>
void launch_kernel(const char* label, const Policy& policy, const Functor& functor) {
  static_assert(sizeof(Functor) <= largest_light_functor, "each launch would block the host");
  launch_any_kernel(label, policy, functor);
}

}  // namespace ostraka::detail
