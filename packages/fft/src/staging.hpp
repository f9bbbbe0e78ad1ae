// When each stage of a route is transformed, and where it lies. The same on all ranks.
#pragma once

#include "route.hpp"

namespace ostraka::detail::fft {

/// A move goes in panels along a dim that both of its ends cut alike: each rank's piece is split
/// into ranges of one length, so that all ranks are busy with every panel.
struct Panels {
  int dim = 0;
  int count = 1;
  std::int64_t length = 0;
};

struct Staging {
  /// A stage is transformed whole, or a panel at a time while its neighbours travel.
  enum class When { whole, on_arrival, before_leaving };
  /// `spare` is the target's memory where that has room, and otherwise a second scratch.
  enum class Home { none, source, target, scratch, spare };

  When when = When::whole;
  Home home = Home::none;
  bool is_ring = false;     ///< It holds only two panels.
  bool may_borrow = false;  ///< The target is not written while it is in use.
  Panels leaving{};         ///< Of the move to the next stage.
};

/// One for each stage.
std::vector<Staging> plan_staging(const Transform& transform, ElementType complex,
                                  const Route& route, bool from_boxes, bool to_boxes);

/// The sharding of a panel of which this rank has `length` indices. Ranks with other lengths
/// exchange nothing with it, so it takes all to have that one.
Sharding panel_sharding(const Sharding& whole, int dim, std::int64_t length);

}  // namespace ostraka::detail::fft
