#include "token_mover.hpp"

namespace ostraka::detail::experts {

TokenMover::TokenMover(std::shared_ptr<const DispatchForm> form, bool on_device)
    : RowMover(RowGroup(form->group), {on_device, 2, form->most_tokens() * form->sum_bytes()}),
      form_(std::move(form)),
      codec_(*form_, on_device) {
  if (std::max<std::int64_t>(form_->sum_bytes(), sizeof(double)) <= largest_item(group())) return;
  throw ShardingError("Dispatcher: tokens of " + std::to_string(form_->row_bytes()) +
                      " bytes do not fit a workspace of " +
                      std::to_string(form_->group.settings().workspace_bytes) +
                      " bytes; raise OSTRAKA_WORKSPACE");
}

void TokenMover::start(const Execution& exec, std::shared_ptr<const BatchState> batch,
                       const TokenCall& call, bool overlapped) {
  const bool writes_rows =
      call.move == TokenMove::dispatch || call.move == TokenMove::combine_adjoint;
  Footprint rows = footprint_of(call.rows);
  rows.extents[0] = std::min(rows.extents[0], batch->choices.total());  // The rest is spare room.
  accesses_ = {{{footprint_of(call.tokens), writes_rows ? Access::read : Access::write},
                {rows, writes_rows ? Access::write : Access::read}}};
  if (call.combined_rows != nullptr)
    accesses_[2] = {footprint_of(*call.combined_rows), Access::read};
  if (call.d_weights != nullptr) accesses_[3] = {footprint_of(*call.d_weights), Access::write};
  for (const auto& [elements, access] : accesses_) finish_before(exec.device, elements, access);

  move_ = call.move;
  const Fingerprint fingerprint =
      CallScope::current() + batch->serial + static_cast<std::uint64_t>(move_);
  prepare(exec, *batch, goes_to_experts(move_), move_ == TokenMove::combine_adjoint ? 2 : 1);
  codec_.bind(exec, std::move(batch), call);
  launch(fingerprint, overlapped);
}

bool TokenMover::races_with(const Footprint& elements, Access access) const {
  return std::ranges::any_of(
      accesses_, [&](const auto& own) { return race(own.first, own.second, elements, access); });
}

std::string TokenMover::describe() const {
  return std::string(name_of(move_)) + " on mesh " + to_string(form_->group);
}

}  // namespace ostraka::detail::experts
