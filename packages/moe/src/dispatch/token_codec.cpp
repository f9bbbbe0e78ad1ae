#include "token_codec.hpp"

namespace ostraka::detail::experts {
namespace {

// When tokens and rows together are beyond this, the result would only push the source and the
// rings out of the cache.
constexpr std::int64_t streaming_bytes = 8 << 20;

RowMemory rows_of(const Matrix& matrix) {
  return {matrix.data, matrix.row_stride, matrix.column_stride};
}

}  // namespace

TokenCodec::TokenCodec(const DispatchForm& form, bool on_device)
    : form_(form),
      on_device_(on_device),
      parking_memory_(memory_of(on_device ? Space::device : Space::host), "ostraka::routing"),
      dot_memory_(memory_of(on_device ? Space::device : Space::host), "ostraka::routing") {
  const bool may_park = form.most_parcels() > form.most_tokens();
  parking_memory_.reserve<std::byte>(may_park ? form.most_parcels() * form.sum_bytes() : 0);
  dot_memory_.reserve<double>(form.most_rows());
}

void TokenCodec::bind(const Execution& exec, std::shared_ptr<const BatchState> batch,
                      const TokenCall& call) {
  const bool outward = goes_to_experts(call.move);
  const bool has_dots = call.move == TokenMove::combine_adjoint;
  const std::int64_t places = outward ? 0 : batch->parking_places;
  parking_ = parking_memory_.reserve<std::byte>(places * form_.sum_bytes());
  dots_ = has_dots ? dot_memory_.reserve<double>(batch->choices.total()) : nullptr;
  tables_ = on_device_ ? &batch->tables : &batch->host_tables();
  kernels_.open(exec, on_device_);

  batch_ = std::move(batch);
  move_ = call.move;
  tokens_ = call.tokens;
  rows_ = call.rows;
  if (has_dots) {
    combined_rows_ = *call.combined_rows;
    d_weights_ = *call.d_weights;
  }
  weights_ = has_dots || move_ == TokenMove::combine ? tables_->choice_weight : nullptr;
  streaming_ = (batch_->tokens + batch_->choices.total()) * form_.row_bytes() >= streaming_bytes;
  awaited_parcels_ = batch_->parcels.total();
}

void TokenCodec::release() {
  kernels_.close();
  batch_.reset();
  for (Matrix* view : {&tokens_, &rows_, &combined_rows_, &d_weights_}) view->owner = {};
}

void TokenCodec::begin_round(int round) {
  round_ = round;
  if (round == 0) return;
  const std::int64_t sent = batch_->sent_choices.total();
  write_gradients(sent, batch_->tokens * form_.options.k - sent, nullptr);
}

std::int64_t TokenCodec::item_bytes() const {
  if (round_ == 1) return sizeof(double);
  return goes_to_experts(move_) ? form_.row_bytes() : form_.sum_bytes();
}

std::int64_t TokenCodec::items_to(int peer) const {
  if (round_ == 1) return batch_->choices.count(peer);
  return (goes_to_experts(move_) ? batch_->parcels : batch_->visits).count(peer);
}

std::int64_t TokenCodec::items_from(int peer) const {
  if (round_ == 1) return batch_->sent_choices.count(peer);
  if (goes_to_experts(move_)) return batch_->visits.count(peer);
  return peer == batch_->own_destination ? batch_->home_tokens : batch_->parcels.count(peer);
}

RowMemory TokenCodec::packed(const std::byte* memory) const {
  return {const_cast<std::byte*>(memory), round_ == 0 ? form_.options.width : 1};
}

void TokenCodec::pack(int peer, std::int64_t first, std::int64_t count, std::byte* wire,
                      bool streaming) {
  const DispatchOptions& options = form_.options;
  if (round_ == 1) {
    kernels_.run(element_type_of<double>,
                 SpreadJob{.count = count,
                           .from = packed(reinterpret_cast<std::byte*>(dots_)),
                           .to = packed(wire),
                           .source = {nullptr, batch_->choices.first(peer) + first}});
  } else if (goes_to_experts(move_)) {
    kernels_.run(options.type,
                 SpreadJob{.count = count,
                           .width = options.width,
                           .from = rows_of(tokens_),
                           .to = packed(wire),
                           .source = {tables_->parcel_token, batch_->parcels.first(peer) + first}},
                 streaming);
  } else {
    SumJob sum = sum_of_visits(batch_->visits.first(peer) + first, count, packed(wire));
    sum.stays_partial = true;
    kernels_.run(options.type, sum, streaming);
  }
}

void TokenCodec::unpack(int peer, std::int64_t first, std::int64_t count, const std::byte* wire) {
  if (round_ == 1) {
    write_gradients(batch_->sent_choices.first(peer) + first, count,
                    peer == batch_->own_destination
                        ? dots_ + batch_->choices.first(batch_->own_source) + first
                        : reinterpret_cast<const double*>(wire));
  } else if (goes_to_experts(move_)) {
    spread_visits(peer, first, count, wire);
  } else {
    sum_at_home(peer, first, count, wire);
  }
}

void TokenCodec::spread_visits(int source, std::int64_t first, std::int64_t count,
                               const std::byte* wire) {
  const bool own = source == batch_->own_source;
  kernels_.run(form_.options.type,
               SpreadJob{.count = count,
                         .width = form_.options.width,
                         .from = own ? rows_of(tokens_) : packed(wire),
                         .to = rows_of(rows_),
                         .source = {nullptr, own ? first : 0},
                         .begin = {tables_->visit_begin, batch_->visits.first(source) + first},
                         .target = {tables_->choice_row},
                         .weights = weights_,
                         .paired = dots_ != nullptr ? rows_of(combined_rows_) : RowMemory{},
                         .dots = dots_},
               streaming_);
}

SumJob TokenCodec::sum_of_visits(std::int64_t first_visit, std::int64_t count,
                                 const RowMemory& to) const {
  return {.count = count,
          .width = form_.options.width,
          .from = rows_of(rows_),
          .to = to,
          .begin = {tables_->visit_begin, first_visit},
          .source = tables_->choice_row,
          .weights = weights_};
}

/// A token is written once, with its own rows, when all that other ranks owe it is there.
void TokenCodec::sum_at_home(int destination, std::int64_t first, std::int64_t count,
                             const std::byte* wire) {
  const ElementType type = form_.options.type;
  SumJob sum = sum_of_visits(batch_->visits.first(batch_->own_source), count, rows_of(tokens_));
  if (destination == batch_->own_destination) {
    sum.target = {tables_->home_tokens, first};
    return kernels_.run(type, sum, streaming_);
  }
  const std::int64_t parcel = batch_->parcels.first(destination) + first;
  sum.target = {tables_->parcel_sole_token, parcel};
  sum.partial = packed(wire);
  kernels_.run(type, sum, streaming_);
  if (batch_->parked_tokens == 0) return;

  kernels_.run(form_.sum_type(), SpreadJob{.count = count,
                                           .width = form_.options.width,
                                           .from = packed(wire),
                                           .to = packed(parking_),
                                           .target = {tables_->parcel_place, parcel}});
  awaited_parcels_ -= count;
  if (awaited_parcels_ > 0) return;
  sum.count = batch_->parked_tokens;
  sum.target = {tables_->parked_tokens};
  sum.partial = packed(parking_);
  sum.partial_begin = tables_->place_begin;
  kernels_.run(type, sum, streaming_);
}

void TokenCodec::write_gradients(std::int64_t first_choice, std::int64_t count,
                                 const double* dots) {
  kernels_.run(d_weights_.type, ScatterJob{.count = count,
                                           .from = dots,
                                           .to = rows_of(d_weights_),
                                           .slots = tables_->choice_slot + first_choice,
                                           .k = form_.options.k});
}

}  // namespace ostraka::detail::experts
