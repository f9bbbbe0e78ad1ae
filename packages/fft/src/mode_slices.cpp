#include "mode_slices.hpp"

#include <algorithm>
#include <limits>

#include "ops/sharding_change.hpp"
#include "sharding/balance.hpp"
#include "sharding/sharding_state.hpp"

namespace ostraka::detail::fft {
namespace {

/// Two stages of a slice and its padded copy then fit the target, even if the modes are cut
/// unevenly.
constexpr std::int64_t least_slices = 4;
/// Memory is worth messages this many times smaller than overlap is.
constexpr double smaller_messages = 32;
/// The most that zeros and idle ranks may add to the busiest rank's work.
constexpr double most_waste = 1.5;

/// The stages before the real dim's, and the move to that one, for a slice of this length.
Route slice_route(const Route& whole, std::size_t real_stage, int dim, std::int64_t length) {
  Route route{{}, 0, whole.least_message_bytes};
  const Sharding source = panel_sharding(whole.stages[0].before, dim, length);
  for (std::size_t k = 0; k <= real_stage; ++k) {
    const Sharding own =
        k == 0 ? source : with_shape(whole.stages[k].before, source.global_shape());
    route.stages.push_back({own, own, k < real_stage ? whole.stages[k].dims : 0});
  }
  return route;
}

Transform slice_transform(Transform transform, const Route& route) {
  transform.kind = Kind::backward;
  transform.scaled = false;
  transform.real_dim = -1;
  transform.shape = transform.complex_shape = route.stages[0].before.global_shape();
  return transform;
}

/// Whether the one stage before the real dim's goes through a ring of half a piece or less.
bool has_small_ring(const Route& route, const Transform& transform, ElementType complex) {
  const Staging first = plan_staging(transform, complex, route, false, false)[0];
  return first.is_ring &&
         4 * first.leaving.length <= longest_extent(route.stages[0].after, first.leaving.dim);
}

bool slices_pay(const Route& whole, const Route& slice, std::int64_t count, ElementType complex) {
  for (std::size_t k = 0; k < slice.stages.size(); ++k) {
    if (double(count * most_elements(slice.stages[k].before)) >
        most_waste * double(most_elements(whole.stages[k].before)))
      return false;
  }
  const Sharding &from = slice.stages.end()[-2].after, &to = slice.stages.back().before;
  const double peers = state_of(from).grid.count(estimate_change(from, to).along);
  return double(most_elements(from)) * complex.bytes / peers * smaller_messages >=
         whole.least_message_bytes;
}

std::int64_t in_whole_lines(std::int64_t bytes) { return ceil_div(bytes, 64) * 64; }

}  // namespace

std::unique_ptr<ModeSlices> ModeSlices::take_from(Route& route, const Transform& transform,
                                                  ElementType complex, const Tensor& source,
                                                  bool is_kept) {
  if (transform.kind != Kind::to_real || source.cover != nullptr) return nullptr;
  std::vector<Stage>& stages = route.stages;
  const std::size_t real_stage = std::ranges::find_if(stages, &Stage::real_after) - stages.begin();
  if (real_stage == 0 || stages[real_stage - 1].dims == 0 ||
      (real_stage == 1 && has_small_ring(route, transform, complex)))
    return nullptr;

  const int dim = transform.real_dim;
  const ShardingState& cut = state_of(source.sharding);
  const int parts = cut.grid.count(cut.cutting_axes[dim]);
  std::int64_t modes = 0;
  for (int part = 0; part < parts; ++part)
    modes = std::max(modes, cut.local_extent(cut.grid.offset(cut.cutting_axes[dim], part), dim));
  const std::int64_t length = even_part(modes, modes / least_slices);
  if (modes < 2 || parts * modes > std::numeric_limits<std::int32_t>::max() ||
      !slices_pay(route, slice_route(route, real_stage, dim, length), ceil_div(modes, length),
                  complex))
    return nullptr;

  auto all = std::make_unique<ModeSlices>();
  all->dim_ = dim;
  all->parts_ = parts;
  all->is_kept_ = is_kept;
  for (std::int64_t first = 0; first < modes; first += length) {
    Slice& slice = all->slices_.emplace_back(Slice{first, std::min(length, modes - first)});
    const Route own = slice_route(route, real_stage, dim, slice.length);
    slice.from.describe(source, own.stages.front().before, complex);
    slice.to.describe(source, own.stages.back().before, complex);
    slice.pipeline = std::make_unique<Pipeline>(slice_transform(transform, own), complex, own,
                                                *slice.from.tensor, *slice.to.tensor, is_kept);
    all->let_go(slice);
  }
  if (parts > 1) all->find_order(source.sharding);
  stages.erase(stages.begin() + 1, stages.begin() + std::ptrdiff_t(real_stage));
  stages[0].dims = 0;
  return all;
}

void ModeSlices::find_order(const Sharding& source) {
  const ShardingState& cut = state_of(source);
  order_.resize(cut.shape[dim_]);
  for (int part = 0; part < parts_; ++part) {
    std::int64_t own = 0;
    for (const Run& run : source.runs(cut.grid.offset(cut.cutting_axes[dim_], part), dim_)) {
      for (std::int64_t k = 0; k < run.count * run.length; ++k, ++own) {
        const Slice& slice = slices_[own / slices_[0].length];
        order_[run.start + k / run.length * run.stride + k % run.length] =
            std::int32_t(parts_ * slice.first + part * slice.length + own - slice.first);
      }
    }
  }
}

std::int64_t ModeSlices::lay_out(const Piece& source) {
  padded_bytes_ = 0;
  needs_ = {};
  for (Slice& slice : slices_) {
    Piece& from = slice.from.tensor->piece;
    from.order = source.order;
    std::int64_t bytes = is_padded(slice, source) ? from.type.bytes : 0;
    for (const std::int64_t extent : from.shape()) bytes *= extent;
    padded_bytes_ = std::max(padded_bytes_, in_whole_lines(bytes));
    const Pipeline::Needs needs = slice.pipeline->lay_out(from, 0);
    needs_ = {std::max(needs_.scratch, in_whole_lines(needs.scratch)),
              std::max(needs_.spare, needs.spare)};
  }
  return padded_bytes_ + needs_.scratch + needs_.spare;
}

void ModeSlices::place(LocalFft& local, const Tensor& source, std::byte* memory,
                       const Array& landing, const Order& landing_order) {
  for (Slice& slice : slices_) {
    Tensor& from = *slice.from.tensor;
    if (is_padded(slice, source.piece)) {
      from.piece.data = memory;
      from.piece.strides = dense_strides(from.piece.order, from.piece.extents);
      from.segment = nullptr;
    } else {
      slice.from.point_at(array_in(source.piece).from(dim_, slice.first), source.piece.order);
      from.segment = source.segment;
    }
    slice.to.point_at(landing.from(dim_, parts_ * slice.first), landing_order);
    slice.pipeline->place(local, from.piece, slice.to.tensor->piece, memory + padded_bytes_,
                          memory + padded_bytes_ + needs_.scratch);
  }
}

void ModeSlices::run(const Execution& exec, Resources& resources, const Tensor& source) {
  for (Slice& slice : slices_) {
    if (is_padded(slice, source.piece)) {
      Piece to = slice.from.tensor->piece, from = source.piece;
      resources.copier.fill_with_identity(exec, to, ReduceOp::sum);
      to.extents[dim_] = from.extents[dim_] = from.extents[dim_] - slice.first;
      if (from.extents[dim_] > 0) {
        from.data = array_in(from).from(dim_, slice.first).data;
        resources.copier.copy(exec, to, from);
      }
    }
    if (!is_kept_) {
      slice.from.join(source.mesh);
      slice.to.join(source.mesh);
    }
    slice.pipeline->run_placed(exec, resources.local, slice.from.view, slice.to.view);
    let_go(slice);
  }
}

void ModeSlices::let_go(const Slice& slice) const {
  if (is_kept_) return;
  slice.from.leave_mesh();
  slice.to.leave_mesh();
}

std::string ModeSlices::explain() const {
  return "  for each of " + std::to_string(slices_.size()) + " slices of dim " +
         std::to_string(dim_) + ":\n" + slices_[0].pipeline->explain(true);
}

}  // namespace ostraka::detail::fft
