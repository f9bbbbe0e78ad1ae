/// @file
/// `route` and the move are collective over the mesh; the other calls are local. Views that do not
/// fit are a `ShardingError`, and a move before any `route` is an `Error`.
#pragma once

#include <initializer_list>
#include <memory>
#include <ostraka/comm/mesh.hpp>
#include <ostraka/kernels/detail/execution.hpp>
#include <ostraka/view/detail/typed_piece.hpp>
#include <span>
#include <vector>

namespace ostraka {

/// An argument that is a `Kokkos::View` of one dim or more, whose dim 0 counts rows. It does not
/// keep the View alive.
class Rows {
 public:
  template <detail::KokkosView View>
  Rows(const View& view) {
    static_assert(detail::dims_of<View> > 0, "dim 0 of a View counts its rows");
    static_cast<detail::Form&>(piece_) = detail::form_of<View>();
    piece_.data = static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(view.data())));
    for (int dim = 0; dim < piece_.dims; ++dim) {
      piece_.extents[dim] = static_cast<std::int64_t>(view.extent(dim));
      piece_.strides[dim] = static_cast<std::int64_t>(view.stride(dim));
    }
  }

 private:
  friend class Migration;

  detail::Piece piece_;
};

/// Sends rows, such as particles, each to the rank that is named for it. They arrive by their
/// source's position, and then in the source's order. Copies share one routing.
class Migration {
 public:
  /// An argument that is a braced list of Views, or a vector of `Rows`.
  class Arrays : public std::span<const Rows> {
   public:
    Arrays(std::initializer_list<Rows> arrays) : span(arrays.begin(), arrays.size()) {}
    Arrays(const std::vector<Rows>& arrays) : span(arrays) {}
  };

  /// No mesh yet: every call but assignment throws.
  Migration() = default;
  /// Nothing is routed yet. Local.
  explicit Migration(const Mesh& mesh);

  /// `owners` has a position in the mesh for each row of this rank, as a signed integer of 32 or 64
  /// bits. If any rank names none, all throw `ShardingError`, and the last routing stays.
  /// Collective; the host waits for `exec`.
  template <detail::ExecutionSpace Exec>
  void route(const Exec& exec, const Rows& owners) const {
    find_routes(exec, owners);
  }
  void route(const Rows& owners) const { find_routes({}, owners); }

  /// How many rows arrive at this rank, those that stay included.
  std::int64_t rows() const;

  /// Moves the routed rows of each source to the first `rows()` rows of its target, which has the
  /// same type and other extents, and overlaps no other array. Both may have rows to spare, and lie
  /// in the memory space of `owners`. The arrays share their messages. Collective.
  template <detail::ExecutionSpace Exec>
  void operator()(const Exec& exec, const Arrays& sources, const Arrays& targets) const {
    run(exec, sources, targets);
  }
  void operator()(const Arrays& sources, const Arrays& targets) const { run({}, sources, targets); }

 private:
  struct State;

  State& state() const;
  void find_routes(const detail::Execution& exec, const Rows& owners) const;
  void run(const detail::Execution& exec, const Arrays& sources, const Arrays& targets) const;

  std::shared_ptr<State> state_;
};

}  // namespace ostraka
