// Device kernels whose threads work in teams.
#pragma once

#include <algorithm>
#include <ostraka/kernels/detail/launch_kernel.hpp>

#include "kernels/launch/thresholds.hpp"

namespace ostraka::detail {

/// A host has teams of one, so such kernels run there too.
inline constexpr int team_size = has_device ? device_team_size : 1;

using Teams =
    Kokkos::TeamPolicy<Kokkos::DefaultExecutionSpace, Kokkos::LaunchBounds<device_team_size>>;
using Team = Teams::member_type;

/// The league may be shorter than is wanted, so each team must go on by its length.
inline Teams make_teams(const Kokkos::DefaultExecutionSpace& exec, std::int64_t wanted, int threads,
                        std::size_t scratch_bytes = 0) {
  constexpr std::int64_t longest_league = 1 << 20;
  constexpr std::size_t room_to_align = 16;
  Teams teams(exec, int(std::min(wanted, longest_league)), threads);
  if (scratch_bytes > 0) teams.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes + room_to_align));
  return teams;
}

/// The same memory for all of the team's threads.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* team_array(const Team& team, int count) {
  return static_cast<T*>(team.team_scratch(0).get_shmem_aligned(count * sizeof(T), sizeof(T)));
}

}  // namespace ostraka::detail
