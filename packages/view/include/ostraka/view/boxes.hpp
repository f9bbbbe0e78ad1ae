/// @file
/// Parts of a tensor that follow no sharding. The functions are collective; making a `LocalBox` is
/// local. Boxes that do not fit are a `ShardingError`.
#pragma once

#include <ostraka/view/redistribute.hpp>

namespace ostraka {

class LocalBox;

namespace detail {

struct BoxMemory {
  std::string label;
  Piece piece;
  std::vector<std::int64_t> offset;
};

const BoxMemory& contents_of(const LocalBox& box);

}  // namespace detail

/// A View of this rank, and the global index for which its first element stands.
class LocalBox {
 public:
  template <detail::KokkosView View>
  LocalBox(const View& view, const Shape& offset)
      : memory_{view.label(), detail::piece_of(view), offset.values()} {}

 private:
  friend const detail::BoxMemory& detail::contents_of(const LocalBox& box);

  detail::BoxMemory memory_;
};

namespace detail {

BoxedView wrap_box(const LocalBox& box, const Mesh& mesh, const Shape& shape);
void move_boxes(const Execution& exec, const AnyShardedView& tensor,
                const std::vector<LocalBox>& boxes, bool adds);

}  // namespace detail

/// Takes `view` as this rank's box, from `offset` on, of a tensor of the given shape. No copy.
/// Collective over the mesh, which must hold every rank of the moves that the result is used in.
/// The boxes of a source must hold each element once; those of a target may overlap or leave gaps.
template <detail::KokkosView View>
BoxedView wrap_box(const View& view, const Mesh& mesh, const Shape& offset, const Shape& shape) {
  return detail::wrap_box({view, offset}, mesh, shape);
}

/// A move of which an end is a `BoxedView`. Collective over the members of both meshes.
inline void redistribute(const BoxedView& source, const detail::MoveFields& target) {
  detail::redistribute_into({}, detail::MoveFields(source), target, {});
}

template <class Target>
requires std::is_same_v<Target, BoxedView>
void redistribute(const AnyShardedView& source, const Target& target) {
  detail::redistribute_into({}, source, detail::MoveFields(target), {});
}

/// Fills each box with the tensor's values. A rank may pass any number, and they may overlap.
/// Collective over the tensor's mesh.
template <detail::ExecutionSpace Exec>
void read_boxes(const Exec& exec, const AnyShardedView& tensor,
                const std::vector<LocalBox>& boxes) {
  detail::move_boxes(exec, tensor, boxes, false);
}

inline void read_boxes(const AnyShardedView& tensor, const std::vector<LocalBox>& boxes) {
  detail::move_boxes({}, tensor, boxes, false);
}

/// Adds every rank's boxes to the tensor, in the order of the ranks' positions and then of their
/// lists. Collective over the tensor's mesh.
template <detail::ExecutionSpace Exec>
void add_boxes(const Exec& exec, const AnyShardedView& tensor, const std::vector<LocalBox>& boxes) {
  detail::move_boxes(exec, tensor, boxes, true);
}

inline void add_boxes(const AnyShardedView& tensor, const std::vector<LocalBox>& boxes) {
  detail::move_boxes({}, tensor, boxes, true);
}

}  // namespace ostraka
