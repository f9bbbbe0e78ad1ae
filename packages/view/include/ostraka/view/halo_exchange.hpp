/// @file
/// Running or starting an exchange is collective over the mesh; the other calls are local. Views
/// that do not fit the plan are a `ShardingError`.
#pragma once

#include <ostraka/view/halo_view.hpp>
#include <ostraka/view/redistribution.hpp>

namespace ostraka {
namespace detail {

/// An argument that is one `HaloView`, a braced list of them, or a vector, array or span.
using HaloFields = FieldsOr<AnyHaloView>;

}  // namespace detail

/// A persistent plan that copies into each ghost cell the element for which it stands. It holds no
/// Views, and running it allocates nothing. Copies share one plan.
class HaloExchange {
 public:
  /// No plan yet: every call but assignment throws.
  HaloExchange() = default;
  /// Plans for Views with the mesh, sharding, halo, element type and memory space of this. Local.
  explicit HaloExchange(const detail::AnyHaloView& view);

  /// Several fields share their messages. Collective over the mesh.
  template <detail::ExecutionSpace Exec>
  void operator()(const Exec& exec, const detail::HaloFields& fields) const {
    run(exec, fields);
  }
  void operator()(const detail::HaloFields& fields) const { run({}, fields); }

  /// Starts the exchange. Until the request has finished, leave alone the cells that it writes, do
  /// not write those that it reads, and do not use this plan again.
  template <detail::ExecutionSpace Exec>
  Request start(const Exec& exec, const detail::HaloFields& fields) const {
    return begin(exec, fields);
  }
  Request start(const detail::HaloFields& fields) const { return begin({}, fields); }

  /// The plan that adds each ghost cell to the element for which it stands, in a fixed order, and
  /// leaves the ghost cells as they are. Its own adjoint is the exchange.
  HaloExchange adjoint() const;

  /// This rank's traffic and extra memory, for people.
  std::string explain() const;

 private:
  detail::Move& move() const;
  void launch(const detail::Execution& exec, const Fields& fields, bool overlapped) const;
  void run(const detail::Execution& exec, const Fields& fields) const;
  Request begin(const detail::Execution& exec, const Fields& fields) const;

  Mesh mesh_;
  std::shared_ptr<detail::Move> move_;
};

}  // namespace ostraka
