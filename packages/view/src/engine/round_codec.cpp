#include "round_codec.hpp"

#include <cstring>
#include <ostraka/sharding/error.hpp>

namespace ostraka::detail {
namespace {

/// Where a field's piece lies in its rank's part of a shared region.
struct Loan {
  std::uint64_t part_id;
  std::int64_t offset;
  DimArray strides;
};

Loan read_loan(const Arrival& term, std::size_t field) {
  Loan loan{};
  std::memcpy(&loan, term.loan + field * sizeof loan, sizeof loan);
  return loan;
}

}  // namespace

RoundCodec::RoundCodec(KernelQueue& kernels, int rank, std::uint32_t note_limit, int most_terms)
    : kernels_(kernels), rank_(rank), note_limit_(note_limit), terms_(most_terms) {}

void RoundCodec::begin(const Round& round, const RoundEnd& from, const RoundEnd& to,
                       std::uint64_t call, bool fixed_format) {
  round_ = &round;
  from_ = from;
  to_ = to;
  // A plain copy may convert at either end, so the narrower type travels.
  const bool plain = round.terms == 1 && !round.combine.scales();
  wire_type_ = plain && to.type().bytes < from.type().bytes ? to.type() : from.type();

  // A device transposes a chunk in tiles of its own, and its chunks are large.
  format_ = WireFormat::between(from.order, to.order, !to.on_device);
  note_ = format_.code();
  if (fixed_format || note_ >= note_limit_) {
    format_ = {Order::right(from.order.dims()), false};
    note_ = 0;
  }
  const std::uint32_t calls = note_limit_ / WireFormat::code_limit;
  if (calls > 1) note_ += static_cast<std::uint32_t>(call) % calls * WireFormat::code_limit;
}

Message RoundCodec::outgoing(int send) const {
  const Tile& tile = round_->sends[send].tile;
  Message message{message_bytes(tile), note_, nullptr, from_.fields[0].region != nullptr};
  if (from_.fields.size() == 1 && from_.reachable_by_mpi && from_.type() == wire_type_) {
    message.contiguous = contiguous_start(tile, format_, from_.fields[0].operand);
  }
  return message;
}

Message RoundCodec::incoming(int receive) const {
  const Tile& tile = round_->receives[receive].tile;
  Message message{message_bytes(tile)};
  if (to_.fields.size() == 1 && to_.reachable_by_mpi && to_.type() == wire_type_ &&
      round_->terms == 1 && !round_->combine.scales()) {
    message.contiguous = contiguous_start(tile, format_, to_.fields[0].operand);
  }
  return message;
}

void RoundCodec::pack(int send, std::int64_t offset, std::int64_t bytes, std::byte* to,
                      bool streaming) {
  const Tile& tile = round_->sends[send].tile;
  walk(tile, format_, offset, bytes,
       [&](std::size_t field, const Window& window, std::int64_t before) {
         const Operand result = packed(to + before, format_.order, window.extents);
         kernels_.run(from_.on_device,
                      {tile, window, result, {&from_.fields[field].operand, 1}, {}, streaming});
       });
}

WireFormat RoundCodec::format_of(const Arrival& term) const {
  if (term.note == note_) return format_;
  if (term.note / WireFormat::code_limit != note_ / WireFormat::code_limit) {
    throw CommError("rank " + std::to_string(term.peer) + " sent data for another move, so it " +
                    "made another call or passed other arguments; OSTRAKA_CHECK=1 tells which");
  }
  return WireFormat::from_code(term.note % WireFormat::code_limit, format_.order.dims());
}

Operand RoundCodec::in_place(const Arrival& term, std::size_t field) const {
  Operand operand = from_.fields[field].operand;
  if (term.loan == nullptr) return operand;
  const Loan loan = read_loan(term, field);
  operand.data = from_.fields[field].region->part(term.peer)->data + loan.offset;
  operand.strides = loan.strides;
  return operand;
}

void RoundCodec::unpack(int receive, std::int64_t offset, std::int64_t bytes,
                        std::span<const Arrival> terms) {
  const Arrival* lead = nullptr;
  for (const Arrival& term : terms) {
    if (term.data == nullptr) continue;
    if (lead == nullptr) lead = &term;
    if (term.note != lead->note) return unpack_unlike_terms(receive, offset, bytes, terms);
  }
  const Tile& tile = round_->receives[receive].tile;
  WireFormat format = lead == nullptr ? format_ : format_of(*lead);
  // With nothing on the wire and all of it to do, the kernels block it better than panels would.
  if (lead == nullptr && bytes == message_bytes(tile)) format.panels = false;

  walk(tile, format, offset, bytes,
       [&](std::size_t field, const Window& window, std::int64_t before) {
         for (std::size_t t = 0; t < terms.size(); ++t) {
           terms_[t] = terms[t].data == nullptr
                           ? in_place(terms[t], field)
                           : packed(terms[t].data + before, format.order, window.extents);
         }
         kernels_.run(to_.on_device, {tile,
                                      window,
                                      to_.fields[field].operand,
                                      {terms_.data(), terms.size()},
                                      round_->combine,
                                      to_.streaming});
       });
  if (lead == nullptr) kernels_.launch();
}

bool RoundCodec::lend(std::span<std::byte> loan) const {
  if (loan.size() < from_.fields.size() * sizeof(Loan)) return false;
  std::byte* next = loan.data();
  for (const FieldMemory& field : from_.fields) {
    if (field.region == nullptr || !field.lendable) return false;
    const SharedRegion::Part& part = *field.region->part(rank_);
    const Loan entry{part.id, field.operand.data - part.data, field.operand.strides};
    std::memcpy(next, &entry, sizeof entry);
    next += sizeof entry;
  }
  return true;
}

bool RoundCodec::can_borrow(const Arrival& offer) const {
  format_of(offer);
  for (std::size_t field = 0; field < from_.fields.size(); ++field) {
    const SharedRegion* region = from_.fields[field].region;
    const SharedRegion::Part* part = region == nullptr ? nullptr : region->part(offer.peer);
    if (part == nullptr || part->id != read_loan(offer, field).part_id) return false;
  }
  return true;
}

}  // namespace ostraka::detail
