#include "pipeline.hpp"

#include <algorithm>
#include <sstream>

#include "kernels/memory/stream_scratch.hpp"
#include "mode_slices.hpp"
#include "view/engine/overlap.hpp"

namespace ostraka::detail::fft {
namespace {

/// Its bytes, if it has no gaps and is aligned for any element; otherwise 0.
std::int64_t room_in(const Piece& piece) {
  const DimArray dense = dense_strides(piece.order, piece.extents);
  for (int dim = 0; dim < piece.dims; ++dim) {
    if (piece.extents[dim] > 1 && piece.strides[dim] != dense[dim]) return 0;
  }
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(piece.data) % line_alignment == 0;
  return is_aligned ? piece.elements() * piece.type.bytes : 0;
}

Order with_fastest(const Order& order, int dim) {
  std::array<int, max_dims> dims{};
  int count = 0;
  for (int level = 0; level < order.dims(); ++level) {
    if (order[level] != dim) dims[count++] = order[level];
  }
  dims[count] = dim;
  return Order(std::span<const int>(dims.data(), order.dims()));
}

/// Exactly as much, since a buffer that grows takes more.
std::byte* reserve_exactly(ScratchBuffer& buffer, std::int64_t bytes) {
  if (buffer.buffer() && buffer.buffer()->bytes() < bytes) buffer.release();
  return buffer.reserve(bytes);
}

}  // namespace

Resources::Resources(ElementType complex, Space space, bool is_on_device)
    : on_device(is_on_device),
      local(complex, space, is_on_device),
      scratch(memory_of(space), "ostraka::fft"),
      spare(memory_of(space), "ostraka::fft"),
      aside(memory_of(space), "ostraka::fft"),
      mode_order(memory_of(space), "ostraka::fft"),
      copier(space) {}

std::int64_t Resources::scratch_bytes() const {
  std::int64_t bytes = 0;
  for (const ScratchBuffer* one : {&scratch, &spare, &aside})
    bytes += one->buffer() ? one->buffer()->bytes() : 0;
  return bytes;
}

void Resources::release(const Execution& exec) {
  if (on_device && exec.device != nullptr) fence(*exec.device);
  for (ScratchBuffer* one : {&scratch, &spare, &aside, &mode_order}) one->release();
  local.release();
  last_slot = -1;
}

Pipeline::Pipeline(Transform transform, ElementType complex, Route route, const Tensor& source,
                   const Tensor& target, bool is_kept)
    : transform_(std::move(transform)),
      complex_(complex),
      route_(std::move(route)),
      slices_(ModeSlices::take_from(route_, transform_, complex, source, is_kept)),
      staging_(plan_staging(transform_, complex, route_, source.cover != nullptr || slices_,
                            target.cover != nullptr)),
      stops_(staging_.size()),
      is_kept_(is_kept) {
  for (std::size_t k = 0; k < stops_.size(); ++k) {
    const Stage& stage = route_.stages[k];
    stops_[k].extents =
        extents_of(stage.real_before ? stage.after : stage.before, source.mesh.rank());
    if (!is_last(k) && !(k == 0 && slices_)) plan_move(k, source, target);
  }
  if (slices_) stops_[1].extents[transform_.real_dim] = slices_->landed_modes();
  let_go();
}

Pipeline::~Pipeline() = default;

void Pipeline::plan_move(std::size_t stage, const Tensor& source, const Tensor& target) {
  const Stage &from = route_.stages[stage], &to = route_.stages[stage + 1];
  const Panels& panels = staging_[stage].leaving;
  const bool is_whole = panels.count == 1;
  for (int number = 0; number < panels.count; ++number) {
    Panel& panel = stops_[stage].panels.emplace_back();
    panel.first = number * panels.length;
    panel.length = std::min(panels.length, stops_[stage].extents[panels.dim] - panel.first);
    if (!is_whole && panel.length <= 0) continue;
    const auto describe = [&](const StandIn& end, const Sharding& whole) {
      end.describe(source, is_whole ? whole : panel_sharding(whole, panels.dim, panel.length),
                   from.real_after ? real_type(complex_) : complex_);
    };
    describe(panel.from, from.after);
    describe(panel.to, to.before);
    const MoveForm form(is_whole && from.dims == 0 ? source : *panel.from.tensor,
                        is_whole && to.dims == 0 ? target : *panel.to.tensor, {});
    panel.move = std::make_shared<Move>(form, true);
  }
}

/// Chooses the order and strides of a stage in scratch, and returns its bytes.
std::int64_t Pipeline::lay_out_stage(std::size_t stage, const Piece& source) {
  const Stage& own = route_.stages[stage];
  Stop& stop = stops_[stage];
  stop.order = source.order;
  // Real lines lie in the memory of the complex ones.
  if ((own.real_before && stage > 0) || (own.real_after && !is_last(stage))) {
    stop.order = with_fastest(stop.order, transform_.real_dim);
  } else if (stage > 0 && !has_dim(own.dims, stop.order[source.dims - 1])) {
    stop.order = with_fastest(stop.order, std::countr_zero(own.dims));
  }
  DimArray extents = stop.extents;
  if (staging_[stage].is_ring) extents[ring_of(stage).dim] = 2 * ring_of(stage).length;
  stop.work.strides = dense_strides(stop.order, extents);
  std::int64_t bytes = complex_.bytes;
  for (int dim = 0; dim < source.dims; ++dim) {
    stop.work.strides[dim] *= complex_.bytes;
    bytes *= extents[dim];
  }
  return bytes;
}

Pipeline::Needs Pipeline::lay_out(const Piece& source, std::int64_t room) {
  Needs needs;
  for (std::size_t k = 0; k < stops_.size(); ++k) {
    const bool is_spare = staging_[k].home == Staging::Home::spare;
    if (!is_spare && staging_[k].home != Staging::Home::scratch) continue;
    const std::int64_t bytes = lay_out_stage(k, source);
    stops_[k].borrows = is_spare && staging_[k].may_borrow && bytes <= room;
    std::int64_t& most = is_spare ? needs.spare : needs.scratch;
    if (!stops_[k].borrows) most = std::max(most, bytes);
  }
  return needs;
}

void Pipeline::place(LocalFft& local, const Piece& source, const Piece& target, std::byte* scratch,
                     std::byte* spare) {
  source_ = array_in(source);
  target_ = array_in(target);
  for (std::size_t k = 0; k < stops_.size(); ++k) {
    const Staging::Home home = staging_[k].home;
    Stop& stop = stops_[k];
    if (home == Staging::Home::scratch || home == Staging::Home::spare) {
      stop.work.data = stop.borrows ? target.data : home == Staging::Home::spare ? spare : scratch;
    } else {
      stop.work = home == Staging::Home::source ? source_ : target_;
      stop.order = home == Staging::Home::source ? source.order : target.order;
    }
  }
  walk([&](const LocalFft::Job& job) { local.prepare(job); }, [](std::size_t, Panel&) {},
       [](Panel&) {});
}

void Pipeline::reserve(Resources& resources, const AnyShardedView& source_view,
                       const AnyShardedView& target_view) {
  Piece source = tensor_of(source_view).piece;
  const Piece& target = tensor_of(target_view).piece;
  const bool overlaps = overlap(source, target);
  const bool is_in_place = stops_.size() == 1 && transform_.real_dim < 0 &&
                           source.data == target.data && source.strides == target.strides;
  sets_source_aside_ = overlaps && stops_.size() <= 2 && !is_in_place && !slices_;
  if (sets_source_aside_) {
    source.data = resources.aside.reserve(source.elements() * source.type.bytes);
    source.strides = dense_strides(source.order, source.extents);
  }

  const std::int64_t room = overlaps ? 0 : room_in(target);
  const Needs needs = lay_out(source, room);
  const std::int64_t of_slices = slices_ ? slices_->lay_out(source) : 0;
  std::byte* const spare =
      reserve_exactly(resources.spare, std::max(needs.spare, of_slices > room ? of_slices : 0));
  place(resources.local, source, target, reserve_exactly(resources.scratch, needs.scratch), spare);
  if (!slices_) return;
  slices_->place(resources.local, tensor_of(source_view), of_slices > room ? spare : target.data,
                 stops_[1].work, stops_[1].order);
  const std::vector<std::int32_t>& order = slices_->order();
  mode_order_ = order.empty() ? nullptr
                : !resources.on_device
                    ? order.data()
                    : resources.mode_order.reserve<std::int32_t>(std::ssize(order));
}

Array Pipeline::work_of(std::size_t stage, const Panels& panels, const Panel* panel,
                        bool is_real) const {
  Array work = stops_[stage].work;
  if (is_real && route_.stages[stage].dims != 0) work.strides[transform_.real_dim] /= 2;
  if (panel == nullptr || panel->first == 0) return work;
  return work.from(panels.dim,
                   staging_[stage].is_ring ? panel->first % (2 * panels.length) : panel->first);
}

LocalFft::Job Pipeline::job_of(std::size_t stage, const Panels& panels, const Panel* panel) const {
  const Stage& own = route_.stages[stage];
  const std::int64_t first = panel != nullptr ? panel->first : 0;
  const bool ends_the_work = is_last(stage) || route_.stages[stage + 1].dims == 0;
  LocalFft::Job job{
      transform_,
      own.dims,
      ends_the_work ? transform_.scale() : 1,
      stops_[stage].extents,
      stage == 0 ? source_.from(panels.dim, first) : work_of(stage, panels, panel, own.real_before),
      work_of(stage, panels, panel, false),
      is_last(stage) ? target_.from(panels.dim, first)
                     : work_of(stage, panels, panel, own.real_after),
      mode_order_};
  if (panel != nullptr) job.extents[panels.dim] = panel->length;
  return job;
}

/// While a panel travels, the next one is made ready, and the last one is finished.
template <class Transforms, class Start, class Wait>
void Pipeline::walk(const Transforms& transform, const Start& start, const Wait& wait) {
  using When = Staging::When;
  for (std::size_t k = 0; k < stops_.size(); ++k) {
    const Panels& panels = staging_[k].leaving;
    if (route_.stages[k].dims != 0 && staging_[k].when == When::whole)
      transform(job_of(k, panels, nullptr));
    Panel* travelling = nullptr;
    const auto land = [&] {
      if (travelling == nullptr) return;
      wait(*travelling);
      if (staging_[k + 1].when == When::on_arrival) transform(job_of(k + 1, panels, travelling));
    };
    for (Panel& panel : stops_[k].panels) {
      if (!panel.move) break;
      if (staging_[k].when == When::before_leaving) transform(job_of(k, panels, &panel));
      start(k, panel);
      land();
      travelling = &panel;
    }
    land();
  }
}

void Pipeline::start(const Execution& exec, std::size_t stage, Panel& panel,
                     const AnyShardedView& source, const AnyShardedView& target) {
  const Panels& panels = staging_[stage].leaving;
  const auto point = [&](const StandIn& end, std::size_t at, const AnyShardedView& given,
                         bool is_given) -> const AnyShardedView& {
    if (is_given && panels.count == 1) return given;
    if (!is_kept_) end.join(given.mesh());
    end.tensor->segment = is_given ? tensor_of(given).segment : nullptr;
    end.point_at(work_of(at, panels, &panel, route_.stages[stage].real_after), stops_[at].order);
    return end.view;
  };
  // A whole move sets its own source aside, if it must.
  const bool reads_source =
      route_.stages[stage].dims == 0 && !(sets_source_aside_ && panels.count > 1);
  panel.move->start(exec, point(panel.from, stage, source, reads_source),
                    point(panel.to, stage + 1, target, route_.stages[stage + 1].dims == 0),
                    panels.count > 1);
}

void Pipeline::run(const Execution& exec, Resources& resources, const AnyShardedView& source,
                   const AnyShardedView& target) {
  if (resources.on_device) {
    const int slot = slot_of(exec.device_or_default());
    if (resources.last_slot >= 0 && resources.last_slot != slot) fence_everything();
    resources.last_slot = slot;
  }
  reserve(resources, source, target);
  if (sets_source_aside_) {
    Piece copy = tensor_of(source).piece;
    copy.data = source_.data;
    copy.strides = dense_strides(copy.order, copy.extents);
    resources.copier.copy(exec, copy, tensor_of(source).piece);
  }
  try {
    const CallScope orders_its_own_moves(CallScope::current());
    if (resources.on_device && mode_order_ != nullptr) {
      Launcher(exec, true)
          .copy(resources.mode_order.reserve(0), slices_->order().data(),
                slices_->order().size() * sizeof(std::int32_t));
    }
    if (slices_) slices_->run(exec, resources, tensor_of(source));
    run_placed(exec, resources.local, source, target);
  } catch (...) {
    // The failed moves' messages may still touch all of it.
    Context& context = *state_of(source.mesh()).context;
    for (ScratchBuffer* one : {&resources.scratch, &resources.spare, &resources.aside})
      context.keep(one->release());
    for (const AnyShardedView* end : {&source, &target})
      context.keep(std::make_shared<Tracker>(tensor_of(*end).piece.owner));
    throw;
  }
}

void Pipeline::run_placed(const Execution& exec, LocalFft& local, const AnyShardedView& source,
                          const AnyShardedView& target) {
  const Launcher launcher(exec, local.on_device());
  walk([&](const LocalFft::Job& job) { local.run(launcher, job); },
       [&](std::size_t stage, Panel& panel) { start(exec, stage, panel, source, target); },
       [&](Panel& panel) { panel.move->complete(exec); });
  let_go();
}

void Pipeline::let_go() {
  if (is_kept_) return;
  for (const Stop& stop : stops_) {
    for (const Panel& panel : stop.panels) {
      panel.from.leave_mesh();
      panel.to.leave_mesh();
    }
  }
}

std::string Pipeline::explain(bool is_slice) const {
  const char* const indent = is_slice ? "    " : "  ";
  std::ostringstream out;
  if (slices_) out << slices_->explain();
  for (std::size_t k = slices_ ? 1 : 0; k < stops_.size(); ++k) {
    const Stage& stage = route_.stages[k];
    if (stage.dims != 0) {
      out << indent << "transform dims " << describe_dims(stage.dims) << " of " << stage.before
          << (staging_[k].when == Staging::When::whole ? "\n" : ", while other panels travel\n");
    }
    if (is_last(k)) break;
    const Panels& panels = staging_[k].leaving;
    out << indent << "move to "
        << (is_last(k + 1) && !is_slice ? "the target"
                                        : to_string(route_.stages[k + 1].before.placements()));
    if (panels.count > 1) out << ", in " << panels.count << " panels along dim " << panels.dim;
    out << '\n';
  }
  return out.str();
}

}  // namespace ostraka::detail::fft
