#include "whole_collective.hpp"

#include <algorithm>

#include "wire_format.hpp"

namespace ostraka::detail {
namespace {

/// Its order cannot matter. A rank on which it has a stride copies it.
bool is_vector(const Piece& piece) {
  return std::ranges::count_if(piece.shape(), [](std::int64_t extent) { return extent > 1; }) <= 1;
}

/// A tensor without an origin pairs with wrapped Views, whose layout is each rank's own choice.
bool is_dense_on_all_ranks(const Tensor& tensor) {
  return tensor.origin != Fingerprint() && !tensor.piece.strided && !tensor.piece.may_be_padded;
}

/// Whether the members' tiles would lie one after the other in a dense piece.
template <class Entry>
bool lie_in_turn(const std::vector<Entry>& entries, const Piece& piece, Side side,
                 const Order& order) {
  const Operand dense{nullptr, piece.type, side, dense_strides(order, piece.extents)};
  std::int64_t next = 0;
  for (const Entry& entry : entries) {
    if (contiguous_offset(entry.tile, {order}, dense) != next) return false;
    next += entry.tile.elements() * piece.type.bytes;
  }
  return true;
}

}  // namespace

std::optional<Order> order_of_whole_collective(const MovePlan& plan, const Tensor& source,
                                               const Tensor& target) {
  const Piece& from = source.piece;
  const Piece& to = target.piece;
  const Settings& settings = plan.form.context->settings();
  const std::int64_t bytes = std::max(from.elements(), to.elements()) * from.type.bytes;
  if (bytes <= Workspace::reserve_bytes(settings.workspace_bytes, Workspace::Use::send) ||
      (settings.message_bytes > 0 && bytes > settings.message_bytes) || from.type != to.type) {
    return std::nullopt;
  }
  const bool vectors = is_vector(from) && is_vector(to);
  const bool dense =
      is_dense_on_all_ranks(source) && is_dense_on_all_ranks(target) && from.order == to.order;
  if (!vectors && !dense) return std::nullopt;
  const Order order = vectors ? Order::right(from.dims) : from.order;
  const Round& round = plan.collective->round;
  if (!lie_in_turn(round.sends, from, Side::source, order) ||
      !lie_in_turn(round.receives, to, Side::target, order)) {
    return std::nullopt;
  }
  return order;
}

}  // namespace ostraka::detail
