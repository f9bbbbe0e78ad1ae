/// @file
/// Calls are local. A View that does not fit the box is a `ShardingError`.
#pragma once

#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka {
namespace detail {

template <class Other>
class FieldsOr;

}  // namespace detail

/// A tensor of which each rank holds one box of its own choice; `wrap_box` makes one. It can be
/// either end of a redistribution, and has no sharding. Copies share the data.
class BoxedView {
 public:
  /// No tensor yet: every call but assignment throws.
  BoxedView() = default;
  explicit BoxedView(detail::Tensor tensor) : tensor_(std::move(tensor)) {}

  /// The same boxes in other memory, which must have this rank's extents. Local.
  template <detail::KokkosView View>
  BoxedView with(const View& view) const {
    return with_piece(view.label(), detail::piece_of(view));
  }

 private:
  friend class detail::FieldsOr<BoxedView>;

  BoxedView with_piece(const std::string& label, detail::Piece piece) const;

  AnyShardedView tensor_;
};

}  // namespace ostraka
