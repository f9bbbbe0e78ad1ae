#include <array>
#include <cstdio>
#include <ostraka/plan/detail/cover.hpp>
#include <utility>

#include "route.hpp"

namespace ostraka::detail {
namespace {

std::string counted(std::int64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string duration(double seconds) {
  const auto [scale, unit] = seconds < 1e-3 ? std::pair(1e6, "us")
                             : seconds < 1  ? std::pair(1e3, "ms")
                                            : std::pair(1.0, "s");
  std::array<char, 48> text{};
  std::snprintf(text.data(), text.size(), "%.1f %s", seconds * scale, unit);
  return text.data();
}

std::string along(const Step& step) {
  std::string names;
  for (const int axis : step.axes) {
    const std::string& name = step.from.mesh_shape().name(axis);
    names += names.empty() ? " along " : ", ";
    names += name.empty() ? "axis " + std::to_string(axis) : name;
  }
  return names;
}

}  // namespace

std::string explain(const MoveSpec& move, int comm_rank) {
  const std::vector<Step> steps = describe_steps(move, comm_rank);
  const Routing routing(move);
  const Route route = choose_route(move, routing);
  std::string text = "Shape " + to_string(move.from.global_shape()) + " on mesh " +
                     to_string(move.from.mesh_shape());
  if (!routing.same_mesh) text += ", to another mesh " + to_string(move.to.mesh_shape());
  if (route.stops.empty()) {
    text += ": direct\n";
  } else {
    text += ": staged, in " + counted(route.slabs, "slab") + ", with up to " +
            counted(route.stage_elements, "element") + " in a stage\n";
  }
  for (const Step& step : steps) {
    text += "  " + to_string(step.from.placements()) + " -> " + to_string(step.to.placements()) +
            ": " + step.kind + (routing.same_mesh ? along(step) : "") + "; rank " +
            std::to_string(comm_rank) + " receives " + counted(step.cost.received, "element") +
            " in " + counted(step.cost.messages, "message") + ", about " +
            duration(step.cost.seconds) + "\n";
  }
  return text;
}

std::string explain(const Schedule& schedule, int comm_rank) {
  std::int64_t received = 0;
  std::int64_t messages = 0;
  for (const Round& round : schedule.rounds) {
    for (const Receive& receive : round.receives) {
      for (const int peer : receive.peers) {
        if (peer == comm_rank) continue;
        received += receive.tile.elements();
        messages += receive.continues ? 0 : 1;
      }
    }
  }
  return "  rank " + std::to_string(comm_rank) + " receives " + counted(received, "element") +
         " in " + counted(messages, "message") + "\n";
}

}  // namespace ostraka::detail
