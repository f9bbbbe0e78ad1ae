#include "device_pass.hpp"

#include <bit>

#include "device_elements.hpp"
#include "tiling.hpp"

namespace ostraka::detail {

int lanes_along(const Loop& fastest) {
  // Eight neighbours fill a sector of memory, and 16 terms repay a lane's share of the barriers.
  const std::uint64_t extent = fastest.extent;
  const std::uint64_t wanted = std::max<std::uint64_t>(std::bit_ceil(extent) / 16, 8);
  return int(std::min<std::uint64_t>({wanted, std::bit_floor(extent), team_size}));
}

int device_lanes(const Pass& pass) {
  if (!pass.fold) return 1;
  const Loop& fastest = fastest_loop(pass, largest_tensor(pass));
  return fastest.is_folded() ? lanes_along(fastest) : 1;
}

Teams lane_teams(const Kokkos::DefaultExecutionSpace& exec, const DevicePass& pass) {
  return make_teams(exec, ceil_div(pass.results * pass.parts, team_size / pass.lanes), team_size,
                    pass.lanes > 1 ? team_size * sizeof(Constant) : 0);
}

DevicePass make_device_pass(Pass& pass, int guide) {
  DevicePass device;
  std::ranges::copy(pass.tensors, device.tensors);
  device.blend = pass.blend;
  const auto has_terms = [](const Loop& loop) { return loop.role == LoopRole::k; };
  pass.nest.sort_by(
      [&](const Loop& loop) { return std::pair(has_terms(loop), loop.remoteness(guide)); });
  for (const Loop& loop : pass.nest) {
    (has_terms(loop) ? device.terms : device.results) *= loop.extent;
    device.kept += has_terms(loop) ? 0 : 1;
    device.walk.extents[device.walk.size] = loop.extent;
    device.walk.strides[device.walk.size++] = loop.stride;
  }
  return device;
}

void run_device_pass(const Launcher& launcher, Pass& pass, std::int64_t parts) {
  for (Loop& loop : pass.nest)
    loop.role = pass.fold && loop.is_folded() ? LoopRole::k : LoopRole::outer;
  DevicePass device = make_device_pass(pass, largest_tensor(pass));
  device.parts = parts;
  device.lanes = device_lanes(pass);
  device.op = pass.fold.value_or(ReduceOp::sum);
  pass.formula->on_device(pass.formula->context, launcher.device(), device);
}

}  // namespace ostraka::detail
