#include "view/engine/move.hpp"

#include "comm/mesh_state.hpp"
#include "side_stream.hpp"
#include "view/engine/device_seals.hpp"
#include "view/engine/overlap.hpp"
#include "view/lifetime.hpp"
#include "whole_collective.hpp"

namespace ostraka::detail {
namespace {

constexpr std::size_t expected_fields = 16;
constexpr std::size_t most_codecs = 4;
// Results beyond this would only push the source and the rings out of the cache.
constexpr std::int64_t streaming_bytes = 8 << 20;
// Threads need larger pieces of work than one core does, to repay each launch.
constexpr std::int64_t threaded_slot_bytes = 256 << 10;
constexpr std::int64_t threaded_slice_bytes = 1 << 20;

FieldMemory field_memory(const Tensor& tensor, Side side) {
  return {{tensor.piece.data, tensor.piece.type, side, tensor.piece.strides}, tensor.segment};
}

/// Whether a halo sends rows so short that they share cache lines with the cells that it writes.
/// A peer that read them in place would fight this rank for those lines.
bool sends_short_rows(const MovePlan& plan, const Piece& source) {
  constexpr std::int64_t short_row_bytes = 128;
  const auto is_short = [&](const Send& send) {
    return send.tile.extents[source.order[source.dims - 1]] * source.type.bytes < short_row_bytes;
  };
  return plan.form.is_halo() && std::ranges::any_of(plan.schedule.rounds, [&](const Round& round) {
           return std::ranges::any_of(round.sends, is_short);
         });
}

}  // namespace

Move::Move(MoveForm form, bool persistent, const Panel* panel)
    : plan_(std::move(form), panel),
      persistent_(persistent),
      transfer_(*plan_.form.context, plan_.on_stream ? std::vector<RoundPeers>() : plan_.peers(),
                plan_.transfer_options()) {
  require_kokkos();
  Context& context = *plan_.form.context;
  if (plan_.on_stream) {
    const MoveSpec& spec = plan_.spec;
    stream_transfer_.emplace(
        context, plan_.stream_rounds(),
        spec.from_ranks == spec.to_ranks ? spec.from_ranks : RankList::identity(context.size()));
    DeviceSeals::reserve(stream_transfer_->most_seals());
    SideStream::prepare();
  }
  codecs_.reserve(most_codecs);
  while (codecs_.size() < std::clamp<std::size_t>(plan_.schedule.rounds.size(), 1, most_codecs)) {
    codecs_.emplace_back(kernels_, context.rank(), plan_.most_terms, plan_.most_messages);
  }
  find_workspaces();
  if (plan_.uses_device()) TileQueue::prepare_device_tables();
  if (!persistent) return;
  views_.reserve(2 * expected_fields);
  for (auto* fields : {&sources_, &targets_, &reads_, &writes_}) fields->reserve(expected_fields);
}

void Move::find_workspaces() {
  const std::int64_t bytes = plan_.form.context->settings().workspace_bytes;
  if (plan_.has_messages && (!lanes_ || lanes_->abandoned())) {
    lanes_ = SharedWorkspace::in(plan_.lane_memory(), bytes);
  }
  if (plan_.schedule.stage_elements > 0 && (!stages_ || stages_->abandoned())) {
    stages_ = SharedWorkspace::in(plan_.target_memory(), bytes);
  }
}

void Move::reserve_scratch(std::int64_t bytes) {
  if (bytes <= scratch_size()) return;
  scratch_.emplace(memory_of(plan_.form.from.space), "ostraka::scratch", bytes);
}

void Move::require_idle() {
  if (requested) {
    throw Error(std::string(plan_.form.operation) +
                ": this plan has an open request; wait for it, or make a second plan");
  }
  wait();
}

template <class Visit>
void Move::for_each_access(const AnyShardedView& view, Access access, const Visit& visit) const {
  const Piece& piece = tensor_of(view).piece;
  if (!plan_.form.is_halo()) return visit(footprint_of(piece), access);
  const Ghosts& ghosts = *plan_.form.from.cover->ghosts;
  for_each_halo_part(piece, ghosts.below, ghosts.above,
                     (access == Access::write) != plan_.form.adds,
                     [&](const Footprint& part) { visit(part, access); });
}

bool Move::races_with(const Footprint& elements, Access access) const {
  bool races = false;
  for (std::size_t i = 0; i < views_.size(); ++i) {
    for_each_access(views_[i], i < sources_.size() ? Access::read : Access::write,
                    [&](const Footprint& part, Access own) {
                      races = races || race(part, own, elements, access);
                    });
  }
  return races;
}

void Move::finish_racing_requests(const Execution& exec, const Fields& views, Access access) const {
  for (int field = 0; field < views.size() && any_watched(); ++field) {
    for_each_access(views[field], access, [&](const Footprint& part, Access own) {
      finish_before(exec.device, part, own);
    });
  }
}

void Move::start(const Execution& exec, const Fields& sources, const Fields& targets,
                 bool overlapped) {
  require_kokkos();
  plan_.form.context->require_usable(plan_.form.operation);
  // An error may have left it behind.
  if (stream_transfer_ ? stream_transfer_->is_open() : transfer_.is_open()) wait();
  // Otherwise its steps would have to wait for them.
  if (plan_.uses_device() && !plan_.on_stream) wait_for_stream_transfers();
  finish_racing_requests(exec, sources, Access::read);
  finish_racing_requests(exec, targets, Access::write);
  find_workspaces();
  const bool host_jobs = !plan_.source_on_device || !plan_.target_on_device;
  stays_on_instance_ = !overlapped && exec.device != nullptr && exec.host == nullptr &&
                       !host_jobs && !plan_.has_messages && !stages_;
  // The call that this is part of has work for its own stream until it waits.
  std::optional<SideStream> side;
  if (stream_transfer_ && overlapped && CallScope::is_nested())
    side.emplace(exec, *stream_transfer_);
  kernels_.open(side ? side->execution() : exec, plan_.uses_device(),
                host_jobs || (plan_.gpu_aware && !plan_.on_stream && !stays_on_instance_));
  if (stream_transfer_) stream_transfer_->prepare(stream_of(kernels_.launcher().device()));
  if (plan_.may_use_mpi_collective() && !overlapped && sources.size() == 1 &&
      move_by_mpi_collective(plan_, tensor_of(sources[0]), tensor_of(targets[0]))) {
    return kernels_.close();
  }
  bind(sources, targets);
  if (plan_.schedule.identity) fill_identity();

  Traffic* source_traffic = state_of(sources[0].mesh()).traffic.get();
  Traffic* target_traffic = state_of(targets[0].mesh()).traffic.get();
  const std::size_t fields = std::min(sources_.size(), targets_.size());
  TransferRun run{shared_from_this(),
                  CallScope::current() + plan_.hash + fields,
                  lanes_.get(),
                  {source_traffic, target_traffic == source_traffic ? nullptr : target_traffic},
                  overlapped};
  if (overlapped) watch();
  stream_transfer_ ? start_on_stream(std::move(run)) : transfer_.start(std::move(run));
}

bool Move::test() { return stream_transfer_ ? stream_transfer_->test() : transfer_.test(); }

void Move::wait() { stream_transfer_ ? stream_transfer_->wait() : transfer_.wait(); }

void Move::precede(const Kokkos::DefaultExecutionSpace& exec) {
  stream_transfer_ ? stream_transfer_->precede(stream_of(exec)) : transfer_.wait();
}

void Move::bind(const Fields& sources, const Fields& targets) {
  views_.clear();
  sources_.clear();
  targets_.clear();
  std::int64_t scratch = 0;
  for (int field = 0; field < sources.size(); ++field) {
    sources_.push_back(field_memory(tensor_of(sources[field]), Side::source));
    // Ghost cells and their owners are apart, although they lie in one View.
    if (!plan_.form.is_halo()) scratch += scratch_bytes(tensor_of(sources[field]).piece, targets);
  }
  for (int field = 0; field < targets.size(); ++field) {
    targets_.push_back(field_memory(tensor_of(targets[field]), Side::target));
  }
  if (sources_[0].segment != nullptr && sends_short_rows(plan_, tensor_of(sources[0]).piece)) {
    sources_[0].segment = nullptr;
  }
  if (scratch > 0) {
    stays_on_instance_ = false;  // The next call may use the scratch on another.
    reserve_scratch(scratch);
    set_aside_overlapping_sources(sources, targets);
  }
  for (const Fields* end : {&sources, &targets}) {
    for (int field = 0; field < end->size(); ++field) views_.push_back((*end)[field]);
  }
  const Piece& target = tensor_of(targets[0]).piece;
  streaming_ = !plan_.form.is_halo() && !plan_.form.adds &&
               target.elements() * target.type.bytes * targets.size() >= streaming_bytes;
}

void Move::set_aside_overlapping_sources(const Fields& sources, const Fields& targets) {
  std::byte* next = scratch_->data();
  for (int field = 0; field < sources.size(); ++field) {
    const Piece& piece = tensor_of(sources[field]).piece;
    const std::int64_t bytes = scratch_bytes(piece, targets);
    if (bytes == 0) continue;
    TileOperand copy{next, piece.type, Side::target, dense_strides(piece.order, piece.extents)};
    kernels_.run(plan_.source_on_device,
                 {plan_.source_pieces[plan_.source_pieces.size() > 1 ? field : 0],
                  Window{{}, piece.extents},
                  copy,
                  {&sources_[field].operand, 1},
                  {},
                  false});
    copy.side = Side::source;
    sources_[field].operand = copy;
    sources_[field].segment = nullptr;
    next += bytes;
  }
  flush();
}

void Move::fill_identity() {
  const Tile& piece = plan_.target_piece;
  for (const FieldMemory& target : targets_) {
    kernels_.run(plan_.target_on_device, {piece,
                                          Window{{}, piece.extents},
                                          target.operand,
                                          {},
                                          {*plan_.schedule.identity},
                                          streaming_});
  }
  flush();
}

RoundEnd Move::end_of(Store store, const DimArray& stage_extents, Values values, Side side) {
  const bool is_source = store == Store::source;
  RoundEnd end;
  end.order = tensor_of(views_[is_source ? 0 : sources_.size()]).piece.order;
  end.on_device = is_source ? plan_.source_on_device : plan_.target_on_device;
  end.reachable = !end.on_device || plan_.gpu_aware || plan_.on_stream;
  end.streaming = store == Store::target && streaming_;
  if (is_source || (store == Store::target && side == Side::target)) {
    end.fields = is_source ? sources_ : targets_;
    return end;
  }
  std::vector<FieldMemory>& fields = side == Side::source ? reads_ : writes_;
  fields = targets_;
  const std::int64_t field_bytes = plan_.schedule.stage_elements * plan_.form.stage_element_bytes();
  std::int64_t index = store == Store::stage1 ? std::ssize(fields) : 0;
  for (FieldMemory& field : fields) {
    field.operand.side = side;
    if (store == Store::target) continue;
    field.operand.data = stage_.data + index++ * field_bytes;
    field.operand.type = plan_.form.type_of(values);
    field.operand.strides = dense_strides(end.order, stage_extents);
    field.segment = nullptr;
  }
  end.fields = fields;
  return end;
}

bool Move::begin_round(int round_index, bool earliest, RoundForm& form) {
  if (stages_ && stage_.data == nullptr) {
    const std::int64_t bytes =
        2 * plan_.schedule.stage_elements * plan_.form.stage_element_bytes() * std::ssize(targets_);
    if (plan_.on_stream) {
      stage_ = stages_->take_reserve(Workspace::Use::stage);
    } else {
      stage_ =
          earliest ? stages_->take_as_earliest(bytes, Workspace::Use::stage) : stages_->take(bytes);
    }
    if (stage_.data == nullptr) return false;
  }
  if (round_index > 0) flush();
  const Round& round =
      as_collective_ ? plan_.collective->round : plan_.schedule.rounds[round_index];
  resume_round(round_index);
  codec_->begin(round, end_of(round.from, round.from_extents, round.from_values, Side::source),
                end_of(round.to, round.to_extents, round.to_values, Side::target),
                plan_.on_stream ? &stream_order_ : nullptr);
  form = {.unit = codec_->unit(), .terms = round.terms, .in_turn = round.adds};
  // A smaller target is still in the cache when the next round reads it.
  form.relayed = round.relayed && streaming_ && codec_->keeps_format();
  const bool host_jobs = !plan_.source_on_device || !plan_.target_on_device;
  if (const int threads = host_jobs ? kernels_.launcher().threads() : 1; threads > 1) {
    form.slot_bytes = threaded_slot_bytes * threads;
    form.slice_bytes = threaded_slice_bytes * threads;
  }
  if (!plan_.has_messages || plan_.target_on_device) form.slice_bytes = max_tensor_bytes;
  return true;
}

void Move::resume_round(int round) { codec_ = &codecs_[round % most_codecs]; }

void Move::flush() {
  if (stream_transfer_) return kernels_.flush_in_order();
  stays_on_instance_ ? kernels_.leave_to_instance() : kernels_.flush();
}

void Move::finish() {
  flush();
  if (stages_) stages_->give_back(stage_);
  stream_transfer_ ? kernels_.leave_to_stream() : release();
}

void Move::abandon() noexcept {
  if (stages_) stages_->abandon();
  // A stream transport that is aborted stops at once, but MPI cannot withdraw a send.
  if (stream_transfer_) return release();
  if (lanes_) lanes_->leak();
  if (stages_) stages_->leak();
  if (scratch_) scratch_->leak();
}

void Move::release() noexcept {
  stop_watching();
  kernels_.close();
  views_.clear();
  if (persistent_) return;
  scratch_.reset();
  whole_scratch_.reset();
}

std::string Move::describe() const {
  if (views_.empty()) return std::string(plan_.form.operation) + " of " + plan_.form.describe();
  return describe_move(tensor_of(views_[0]), tensor_of(views_[sources_.size()]),
                       plan_.form.operation);
}

}  // namespace ostraka::detail
