#include "parts/stream.hpp"

#include <algorithm>
#include <ostraka/comm/detail/mesh_state.hpp>
#include <ostraka/sharding/detail/run_math.hpp>
#include <ostraka/view/redistribute.hpp>

#include "engine/move.hpp"

namespace ostraka::detail {
namespace {

/// Cuts an array into boxes of the given extents, and visits them in its order until told to stop.
void for_each_box(const std::vector<std::int64_t>& shape, const DimArray& extents,
                  bool column_major, const std::function<bool(const Box&)>& visit) {
  const int dims = static_cast<int>(shape.size());
  DimArray corner{};
  for (bool more = true; more;) {
    Box box;
    for (int d = 0; d < dims; ++d) box[d] = {corner[d], std::min(shape[d], corner[d] + extents[d])};
    if (!visit(box)) return;
    more = false;
    for (int level = 0; level < dims && !more; ++level) {
      const int dim = dim_at(level, dims, column_major);
      more = box[dim].end < shape[dim];
      corner[dim] = more ? box[dim].end : 0;
    }
  }
}

std::int64_t global_index(const std::vector<Run>& runs, std::int64_t local) {
  auto run = runs.begin();
  for (; local >= size_of(*run); ++run) local -= size_of(*run);
  return index_at(*run, local);
}

class PartStream {
 public:
  PartStream(const AnyShardedView& view, const Layout& layout, Direction direction,
             const std::function<void(const Part&)>& visit)
      : tensor_(tensor_of(view)),
        layout_(layout),
        dims_(view.dims()),
        position_(layout.ranks.position(view.mesh().comm_rank(view.mesh().rank()))),
        loading_(direction == Direction::load),
        visit_(visit) {}

  void run_alone() {
    if (position_ < 0) return;
    const std::vector<std::int64_t> shape = layout_.sharding.local_shape(position_);
    if (std::count(shape.begin(), shape.end(), 0) > 0) return;
    Box all;
    for (int dim = 0; dim < dims_; ++dim) all[dim] = {0, shape[dim]};
    const Box whole = global_box(all);
    if (layout_.chunk.empty()) return stream_box(whole);

    // All parts of a box of chunks follow each other, so that those are unpacked once.
    const std::vector<std::int64_t>& chunk = layout_.chunk;
    std::vector<std::int64_t> first(dims_), spanned(dims_);
    for (int dim = 0; dim < dims_; ++dim) {
      first[dim] = whole[dim].begin / chunk[dim] * chunk[dim];
      spanned[dim] = whole[dim].end - first[dim];
    }
    const DimArray extents =
        chunk_box_extents(spanned, chunk, slab_elements(tensor_.mesh, layout_.type));
    for_each_box(spanned, extents, false, [&](const Box& box) {
      stream_box(shifted(box, first.data()));
      return true;
    });
  }

  void run_together(Fault& fault) {
    const std::vector<std::int64_t>& shape = layout_.sharding.global_shape();
    for_each_box(shape, *layout_.round, layout_.column_major, [&](const Box& box) {
      Piece stage;
      AnyShardedView source, target;
      std::shared_ptr<Move> move;
      fault.attempt([&] {
        stage = stage_for(box);
        source =
            AnyShardedView({tensor_.label, tensor_.mesh, tensor_.sharding, share_of_view(box)});
        target = AnyShardedView({tensor_.label, tensor_.mesh, layout_.sharding, stage});
        if (loading_) std::swap(source, target);
        MoveForm form(tensor_of(source), tensor_of(target), {.strategy = Strategy::direct});
        (loading_ ? form.from : form.to).ranks = layout_.ranks;
        const Panel panel{box};
        move = std::make_shared<Move>(std::move(form), false, &panel);
        if (loading_) visit(box, stage);
      });
      if (fault.share(tensor_.mesh)) return false;
      move->start({}, source, target, false);
      move->wait();
      if (!loading_) fault.attempt([&] { visit(box, stage); });
      return true;
    });
  }

 private:
  /// Visits this rank's share of a box without other ranks.
  void stream_box(const Box& whole) {
    const DimArray share = share_extents(layout_.sharding, whole, position_);
    const std::vector<std::int64_t> shape(share.begin(), share.begin() + dims_);
    if (std::count(shape.begin(), shape.end(), 0) > 0) return;
    if (const Piece piece = share_of_view(whole); is_as_stored(piece)) return visit(whole, piece);

    const Mesh me = single_rank_mesh(tensor_.mesh, tensor_.mesh.rank());
    const DimArray start = share_start(layout_.sharding, whole, position_);
    const DimArray slab =
        slab_extents(shape, layout_.column_major, slab_elements(me, layout_.type));
    for_each_box(shape, slab, layout_.column_major, [&](const Box& local) {
      const Box box = global_box(shifted(local, start.data()));
      const Piece stage = stage_for(box);
      const Sharding alone(me.shape(), stage.shape(), {Replicate{}});
      const AnyShardedView held(Tensor{tensor_.label, me, alone, share_of_view(box)});
      const AnyShardedView staged(Tensor{tensor_.label, me, alone, stage});
      if (loading_) visit(box, stage);
      loading_ ? redistribute(staged, held) : redistribute(held, staged);
      if (!loading_) visit(box, stage);
      return true;
    });
  }

  Box shifted(Box box, const std::int64_t* by) const {
    for (int d = 0; d < dims_; ++d) box[d] = {box[d].begin + by[d], box[d].end + by[d]};
    return box;
  }

  /// The smallest box that holds these local indices of the layout's piece.
  Box global_box(const Box& local) const {
    Box box;
    for (int dim = 0; dim < dims_; ++dim) {
      const std::vector<Run> runs = layout_.sharding.runs(position_, dim);
      box[dim] = {global_index(runs, local[dim].begin), global_index(runs, local[dim].end - 1) + 1};
    }
    return box;
  }

  Piece share_of_view(const Box& box) const {
    Piece share = tensor_.piece;
    share.padded_view.reset();
    share.extents = share_extents(tensor_.sharding, box, tensor_.mesh.rank());
    if (share.elements() == 0) return share;
    const DimArray start = share_start(tensor_.sharding, box, tensor_.mesh.rank());
    for (int d = 0; d < dims_; ++d) share.data += start[d] * share.strides[d] * share.type.bytes;
    return share;
  }

  Order order() const { return layout_.column_major ? Order::left(dims_) : Order::right(dims_); }

  bool is_as_stored(const Piece& piece) const {
    const DimArray dense = dense_strides(order(), piece.extents);
    for (int dim = 0; dim < dims_; ++dim) {
      if (piece.extents[dim] > 1 && piece.strides[dim] != dense[dim]) return false;
    }
    return piece.type == layout_.type && piece.memory->space == Space::host &&
           tensor_.mesh.settings().force_device_path == DevicePath::none;
  }

  /// The buffer, as this rank's share of a box under the layout.
  Piece stage_for(const Box& box) {
    Piece stage;
    static_cast<Form&>(stage) = {layout_.type, dims_, &memory_of(Space::host),
                                 false,        false, order()};
    if (position_ >= 0) {
      if (buffer_.data == nullptr) {
        const std::int64_t elements =
            std::min(layout_.sharding.elements(), slab_elements(tensor_.mesh, layout_.type));
        buffer_ = allocate_bytes(*stage.memory, "ostraka::slab", elements * layout_.type.bytes);
      }
      stage.data = buffer_.data;
      stage.owner = buffer_.tracker;
      stage.extents = share_extents(layout_.sharding, box, position_);
    }
    stage.strides = dense_strides(stage.order, stage.extents);
    return stage;
  }

  void visit(const Box& box, const Piece& piece) const {
    if (piece.elements() == 0) return;
    visit_({layout_.sharding, position_, box, piece.data, piece.type.bytes, layout_.column_major});
  }

  const Tensor& tensor_;
  const Layout& layout_;
  int dims_;
  int position_;  ///< In the layout, or -1.
  bool loading_;
  const std::function<void(const Part&)>& visit_;
  Allocation buffer_{};
};

}  // namespace

void stream_parts(const AnyShardedView& view, const Layout& layout, Direction direction,
                  Fault& fault, const std::function<void(const Part&)>& visit) {
  if (!view.mesh().contains_me() || view.sharding().elements() == 0) return;
  fence_everything();
  PartStream stream(view, layout, direction, visit);
  layout.round ? stream.run_together(fault) : fault.attempt([&] { stream.run_alone(); });
}

}  // namespace ostraka::detail
