#include "array_codec.hpp"

namespace ostraka::detail {

void ArrayCodec::bind(const Execution& exec, bool on_device, const Call& call) {
  kernels_.open(exec, on_device);
  call_ = call;
  std::int64_t row_bytes = 0;
  for (const RowArray& array : call.from) row_bytes += array.row_bytes();
  item_bytes_ = std::max<std::int64_t>(call.whole_rows ? row_bytes : call.from[0].element_bytes, 1);
  items_in_row_ = row_bytes / item_bytes_;
}

RowArray ArrayCodec::share_of(RowArray array, bool routed_end, int peer) const {
  array.first = shares(routed_end).first(peer);
  if (routed_end) array.order = call_.routing->order;
  return array;
}

/// As if the whole message lay there, of which `wire` has the items from `first` on.
RowArray ArrayCodec::on_wire(std::size_t array, const std::byte* wire, std::int64_t first) const {
  for (const RowArray& earlier : call_.from.first(array)) wire += earlier.row_bytes();
  const RowArray& like = call_.from[array];
  return RowArray::dense(wire - first * item_bytes_, like.element_bytes, like.columns.count(),
                         item_bytes_ * items_in_row_);
}

void ArrayCodec::copy_items(RowArray to, RowArray from, std::int64_t first, std::int64_t count,
                            bool streaming) {
  for (std::int64_t done = 0; count > 0; first += done, count -= done) {
    RowCopy copy{to, from, count / items_in_row_};
    copy.streaming = streaming;
    copy.to.first += first / items_in_row_;
    copy.from.first += first / items_in_row_;
    done = copy.items * items_in_row_;
    if (const std::int64_t column = first % items_in_row_; column > 0 || copy.items == 0) {
      copy.items = 1;
      copy.first_column = column;
      copy.columns = done = std::min(count, items_in_row_ - column);
    }
    kernels_.copy(copy);
  }
}

void ArrayCodec::pack(int peer, std::int64_t first, std::int64_t count, std::byte* wire,
                      bool /*streaming*/) {
  for (std::size_t k = 0; k < call_.from.size(); ++k) {
    copy_items(on_wire(k, wire, first), share_of(call_.from[k], call_.outward, peer), first, count,
               false);
  }
}

void ArrayCodec::unpack(int peer, std::int64_t first, std::int64_t count, const std::byte* wire) {
  const bool is_large =
      shares(!call_.outward).total() * items_in_row_ * item_bytes_ >= least_streamed_bytes;
  const RowPeers& peers = *call_.routing;
  const int own_sender = call_.outward ? peers.own_source : peers.own_destination;
  const int own_receiver = call_.outward ? peers.own_destination : peers.own_source;
  for (std::size_t k = 0; k < call_.from.size(); ++k) {
    copy_items(share_of(call_.to[k], !call_.outward, peer),
               peer == own_sender ? share_of(call_.from[k], call_.outward, own_receiver)
                                  : on_wire(k, wire, first),
               first, count, is_large);
  }
}

}  // namespace ostraka::detail
