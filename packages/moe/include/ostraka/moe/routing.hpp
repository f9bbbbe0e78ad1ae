/// @file
/// All calls are local. A batch that is still empty throws `Error`.
#pragma once

#include <cstdint>
#include <memory>
#include <ostraka/moe/detail/matrix.hpp>
#include <span>

namespace ostraka {
namespace detail {

struct BatchState;

}  // namespace detail

/// The k choices of each of this rank's tokens, from gating or the user's own. It shares both
/// Views, which are (tokens, k), have any strides, and may each be in host or device memory.
class Routing {
 public:
  /// No tokens.
  Routing() = default;
  /// `experts` holds integers: an expert, or -1 for a dropped choice, whose weight is ignored.
  /// `weights` holds `float`, `double`, `float16` or `bfloat16`. `Dispatcher::route` checks them.
  Routing(const detail::Matrix& experts, const detail::Matrix& weights)
      : experts_(experts), weights_(weights) {}

 private:
  friend class Dispatcher;

  detail::Matrix experts_;
  detail::Matrix weights_;
};

/// Where one batch's tokens go and whence this rank's rows come: what `Dispatcher::route` finds,
/// and the other calls of that dispatcher read. Keep one for each layer and microbatch whose
/// backward pass is still to come. It holds none of the user's Views. Copies share one state.
///
/// A *row* is one choice that has arrived at its expert's rank. Rows are grouped by expert, in the
/// order of `Dispatcher::local_experts`, and within an expert ordered by source rank, then token.
class RoutedBatch {
 public:
  /// No batch yet: `Dispatcher::route` makes it one, and every other call throws.
  RoutedBatch() = default;

  /// The tokens that this rank routed.
  std::int64_t tokens() const;
  /// The rows of all of this rank's experts.
  std::int64_t rows() const { return offsets().back(); }
  /// Local expert `e` has the rows from `offsets()[e]` up to `offsets()[e + 1]`. On the host; valid
  /// until the batch is routed again or destroyed.
  std::span<const std::int64_t> offsets() const;
  /// The same numbers in the default memory space, valid for as long.
  Kokkos::View<const std::int64_t*> device_offsets() const;

 private:
  friend class Dispatcher;

  std::shared_ptr<detail::BatchState> state_;
};

}  // namespace ostraka
